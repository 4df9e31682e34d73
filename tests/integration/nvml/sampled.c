/* Jobs whose use of a device is sampled. Those that take the step "wait" go on only once the
 * simulated NVML has been asked about their present state, so that no result depends on speed. */
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/integration/nvml/watched.h"

static size_t taken(void)
{
    size_t available, total;

    OK(cuMemGetInfo(&available, &total));
    return total - available;
}

static void await_sample(void)
{
    while (strcmp(case_argument, "wait") == 0 && nvml_log().last_resident != taken())
        usleep(1000);
}

static void steady(void)
{
    use_device(0);
    allocate(64 * MiB);
    await_sample();
    printf("%zu\n", taken());
}

static void shrinking(void)
{
    use_device(0);
    allocate(8 * MiB);
    CUdeviceptr block = allocate(56 * MiB);
    await_sample();
    OK(cuMemFree(block));
    await_sample();
}

static CUdeviceptr beside_managed(void)
{
    CUdeviceptr managed;

    use_device(0);
    OK(cuMemAllocManaged(&managed, 32 * MiB, CU_MEM_ATTACH_GLOBAL));
    allocate(64 * MiB);
    await_sample();
    return managed;
}

static void managed_live(void)
{
    beside_managed();
}

static void managed_freed(void)
{
    OK(cuMemFree(beside_managed()));
    allocate(2 * MiB);
    await_sample();
}

/* The store keeps the call from becoming a jump, which would leave no frame. */
static CUcontext volatile stray;
__attribute__((noinline)) static void make_stray_context(void)
{
    CUcontext context;

    OK(cuDevicePrimaryCtxRetain(&context, 0));
    stray = context;
}

static void stray_context(void)
{
    OK(cuInit(0));
    make_stray_context();
    use_device(1);
    allocate(64 * MiB);
    await_sample();
}

static void is_nvml_loaded(void)
{
    steady();
    usleep(200000);
    puts(dlopen(NVML, RTLD_LAZY | RTLD_NOLOAD) ? "loaded" : "not loaded");
}

static void main_thread_ends(void)
{
    steady();
    pthread_exit(NULL);
}

/* Prints the samples taken in a stretch of ceaseless events, and its whole seconds. */
static void busy(void)
{
    struct timespec start, now;

    clock_gettime(CLOCK_MONOTONIC, &start);
    use_device(0);
    uint64_t before = nvml_log().listings;
    while (nvml_log().listings < before + 4)
        OK(cuMemFree(allocate(MiB)));
    uint64_t listings = nvml_log().listings - before;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%d %d\n", (int)listings,
           (int)(now.tv_sec - start.tv_sec - (now.tv_nsec < start.tv_nsec)));
}

/* Reserved changes during every sample of a slow NVML. */
static void never_still(void)
{
    use_device(0);
    allocate(MiB);
    for (uint64_t enough = nvml_log().listings + 5; nvml_log().listings < enough;)
        OK(cuMemFree(allocate(MiB)));
}

/* Prints the number of threads. */
static void makes_no_context(void)
{
    CUcontext context;
    struct stat tasks;

    EXPECT(cuDevicePrimaryCtxRetain(&context, 0), CUDA_ERROR_NOT_INITIALIZED);
    OK(cuInit(0));
    EXPECT(cuDevicePrimaryCtxRetain(&context, 99), CUDA_ERROR_INVALID_DEVICE);
    OK(stat("/proc/self/task", &tasks));
    printf("%d\n", (int)tasks.st_nlink - 2);
}

static void is_refused_a_context(void)
{
    CUcontext context;

    OK(cuInit(0));
    EXPECT(cuDevicePrimaryCtxRetain(&context, 0), CUDA_ERROR_DEVICE_UNAVAILABLE);
    if (strcmp(case_argument, "main_thread_ends") == 0)
        pthread_exit(NULL);
}

MAIN(CASE(is_refused_a_context), CASE(never_still), CASE(makes_no_context), CASE(steady),
     CASE(shrinking), CASE(managed_live), CASE(managed_freed), CASE(stray_context),
     CASE(is_nvml_loaded), CASE(main_thread_ends), CASE(busy))
