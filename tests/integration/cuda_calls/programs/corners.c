/* Unusual orders of ordinary calls. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "shim/memtrack.h"
#include "tests/support/case.h"
#include "tests/support/list_lock.h"

static void invalid_handle_request(void)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device(0)};
    CUmemGenericAllocationHandle handle, refused;

    use_device(0);
    handle = new_handle(8 * MiB, on_device(0));
    EXPECT(cuMemCreate(&refused, 1, &properties, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemRelease(handle));
}

static void use_three_contexts(void)
{
    for (size_t size = 2 * MiB; size <= 6 * MiB; size += 2 * MiB) {
        CUcontext context;

        OK(cuDevicePrimaryCtxRetain(&context, 0));
        OK(cuCtxSetCurrent(context));
        allocate(size);
        OK(cuDevicePrimaryCtxRelease(0));
    }
}

static void contexts_during_exit(void)
{
    OK(cuInit(0));
    atexit(use_three_contexts);
}

static void prints_and_allocates(void)
{
    use_device(0);
    allocate(2 * MiB);
    printf("the job's own line\n");
}

static void look_up_during_a_walk(void)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    pthread_t walker = park();

    REQUIRE(dlsym(libc, "puts"));
    unpark();
    OK(pthread_join(walker, NULL));
}

static void *allocate_and_exit(void *context)
{
    OK(cuCtxSetCurrent(context));
    allocate(2 * MiB);
    exit(EXIT_SUCCESS);
}

static void smallest_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    OK(pthread_attr_init(&attributes));
    OK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
    OK(pthread_create(&thread, &attributes, allocate_and_exit, use_device(0)));
    pthread_join(thread, NULL);
}

static void nested_allocators(void)
{
    char *arena;

    memtrack_alloc("cuda", 0, NULL, 7 * MiB);
    memtrack_alloc("cuda", 0, (void *)64, 1 * MiB);
    memtrack_alloc("cuda", 0, (void *)64, 50 * MiB);
    memtrack_free("cuda", 0, (void *)64);
    use_device(0);
    arena = as_pointer(allocate(100 * MiB));
    memtrack_alloc("cuda", 0, arena, 80 * MiB);
    memtrack_alloc("cuda", 0, arena + MiB, 70 * MiB);
    memtrack_free("cuda", 0, arena + MiB);
}

static void *outlive_main(void *context)
{
    OK(cuCtxSetCurrent(context));
    usleep(300 * 1000);
    allocate(4 * MiB);
    printf("the last thread\n");
    if (*case_argument) {
        CUdeviceptr address;

        EXPECT(cuMemAlloc(&address, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
        sleep(1);
        raise(SIGKILL);
    }
    return NULL;
}

static void main_thread_leaves(void)
{
    pthread_t thread;

    OK(pthread_create(&thread, NULL, outlive_main, use_device(0)));
    pthread_exit(NULL);
}

/* Stands in for a setenv that has just freed the old list: whoever reads it now crashes. */
static void environment_in_flux(void)
{
    char **kept = environ;

    use_device(0);
    environ = (char **)8;
    for (int i = 0; i < 30; i++)
        usleep(10 * 1000), memtrack_step();
    environ = kept;
    unsetenv("RANK");
}

MAIN(CASE(main_thread_leaves), CASE(environment_in_flux), CASE(smallest_stack),
     CASE(nested_allocators), CASE(invalid_handle_request), CASE(contexts_during_exit),
     CASE(prints_and_allocates), CASE(look_up_during_a_walk))
