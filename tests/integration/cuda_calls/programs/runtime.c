/* Calls through the runtime. Built once for each runtime and each way of linking it. */
#define CUDA_ENABLE_DEPRECATED /* cudaGetDriverEntryPoint */
#include <cuda_runtime_api.h>

#include "tests/support/case.h"

static void start(void)
{
    cudaError_t result = cudaSetDevice(0);
    skip_unless(result != cudaErrorInsufficientDriver, "the driver is older than this runtime");
    OK(result);
}

static void *runtime_allocate(size_t bytes)
{
    void *address = NULL;
    OK(cudaMalloc(&address, bytes));
    return address;
}

static void plain(void)
{
    start();
    void *first = runtime_allocate(40 * MiB);
    runtime_allocate(20 * MiB);
    OK(cudaFree(first));
    runtime_allocate(4 * MiB);
}

static void stream_ordered(void)
{
    void *first, *second;

    start();
    OK(cudaMallocAsync(&first, MiB, NULL));
    OK(cudaMallocAsync(&second, 2 * MiB, NULL));
    OK(cudaFreeAsync(first, NULL));
    step("live");
    OK(cudaFree(second));
    OK(cudaStreamSynchronize(NULL));
}

static void other_kinds(void)
{
    struct cudaChannelFormatDesc format = {.x = 32, .f = cudaChannelFormatKindFloat};
    void *managed, *pitched, *host;
    cudaArray_t array;
    size_t pitch;

    start();
    NEED_ROOM_FOR_MANAGED(cudaMemGetInfo);
    OK(cudaMallocManaged(&managed, 6 * MiB, cudaMemAttachGlobal));
    OK(cudaMallocPitch(&pitched, &pitch, 4096, 256));
    EXPECT(pitch, 4096);
    OK(cudaMallocArray(&array, &format, 1024, 512, 0));
    OK(cudaMallocHost(&host, 3 * MiB));
    step("live");
    OK(cudaFree(managed));
    OK(cudaFree(pitched));
    OK(cudaFreeArray(array));
    OK(cudaFreeHost(host));
}

static void odd_calls(void)
{
    void *address;

    start();
    runtime_allocate(2 * MiB);
    OK(cudaFree(NULL));
    runtime_allocate(0);
    EXPECT(cudaMalloc(&address, MORE_THAN_ANY_DEVICE), cudaErrorMemoryAllocation);
    EXPECT(cudaGetLastError(), cudaErrorMemoryAllocation);
    address = runtime_allocate(MiB);
    OK(cudaFree(address));
    OK(cudaGetLastError());
    printf("freed twice: %d\n", cudaFree(address));
    step("before_null_output");
    printf("no output: %d\n", cudaMalloc(NULL, MiB));
}

static void reset(void)
{
    start();
    runtime_allocate(8 * MiB);
    OK(cudaDeviceReset());
    runtime_allocate(2 * MiB);
}

/* Runtime 11 takes no status, and ignores the extra argument. */
static void *entry_point(const char *name)
{
    void *function = NULL;
    int driver, runtime;

    OK(cudaDriverGetVersion(&driver));
    OK(cudaRuntimeGetVersion(&runtime));
    skip_unless(driver >= runtime, "the driver refuses look-ups for a newer runtime");
    OK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, NULL));
    REQUIRE(function);
    return function;
}

static void entry_points(void)
{
    CUdeviceptr address;

    start();
    OK(cudaFree(NULL)); /* makes the context */
    __typeof__(cuMemAlloc) *driver_allocate = entry_point("cuMemAlloc");
    __typeof__(cuMemFree) *driver_free = entry_point("cuMemFree");
    OK(driver_allocate(&address, 40 * MiB));
    runtime_allocate(20 * MiB);
    OK(driver_free(address));
    OK(driver_allocate(&address, 4 * MiB));
}

static void *freed_late;
static __typeof__(cuMemFree) *late_driver_free;

/* Destructors run after the exit handlers in which the runtime and the driver shut down. */
__attribute__((destructor)) static void free_late(void)
{
    if (late_driver_free)
        printf("%d\n", late_driver_free((uintptr_t)freed_late));
    else if (freed_late)
        printf("%d\n", cudaFree(freed_late));
}

static void late_runtime_free(void)
{
    start();
    runtime_allocate(8 * MiB);
    freed_late = runtime_allocate(2 * MiB);
}

static void late_free_at_driver(void)
{
    late_runtime_free();
    late_driver_free = entry_point("cuMemFree");
}

MAIN(CASE(plain), CASE(stream_ordered), CASE(other_kinds), CASE(odd_calls), CASE(reset),
     CASE(entry_points), CASE(late_runtime_free), CASE(late_free_at_driver))
