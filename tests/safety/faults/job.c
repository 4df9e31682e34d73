/* A job that uses a little of everything. As a library, it lets Python call `work`. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "shim/memtrack.h"
#include "tests/support/case.h"

void work(void);
/* A name for the demangler. */
void forward(void) __asm__("_ZN5model7forwardEv");

__attribute__((noinline)) void forward(void)
{
    char *segment = as_pointer(allocate(40 * MiB));

    memtrack_alloc("cuda", 0, segment, 40 * MiB);
    memtrack_step();
    memtrack_free("cuda", 0, segment);
    OK(cuMemFree((CUdeviceptr)segment));
}

static void *on_thread(void *unused)
{
    use_device(0);
    allocate(2 * MiB);
    return unused;
}

void work(void)
{
    CUdeviceptr refused;
    pthread_t thread;
    CUstream stream;
    void *pinned;

    use_device(0);
    memtrack_scope_push("model");
    allocate(20 * MiB);
    forward();
    memtrack_scope_pop();
    OK(pthread_create(&thread, NULL, on_thread, NULL));
    OK(pthread_join(thread, NULL));
    OK(cuMemAllocHost(&pinned, MiB));
    stream = new_stream();
    OK(cuMemFreeAsync(allocate_async(4 * MiB, stream), stream));
    OK(cuStreamSynchronize(stream));
    OK(cuMemRelease(new_handle(8 * MiB, on_device(0))));
    EXPECT(cuMemAlloc(&refused, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
    errno = EDOM;
    allocate(6 * MiB);
    printf("errno %d\n", errno);
}

/* Waits for a line between two reports, while the test changes the folder. */
static void pause_midway(void)
{
    use_device(0);
    allocate(20 * MiB);
    memtrack_report();
    puts("waiting");
    fflush(stdout);
    getchar();
    allocate(4 * MiB);
}

MAIN(CASE(work), CASE(pause_midway))
