/* The native half of the Python test programs, which load it with ctypes. */
#include <pthread.h>
#include <semaphore.h>

#include "tests/support/case.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t mutex_taken, gil_taken;

__attribute__((constructor)) static void start(void)
{
    sem_init(&mutex_taken, 0, 0);
    sem_init(&gil_taken, 0, 0);
}

void helper_allocate(size_t bytes)
{
    use_device(0);
    allocate(bytes);
}

/* What PyTorch's allocator calls for each tensor, which memtrack defines. */
__attribute__((weak)) void report_usage(
    void *address, int64_t change, size_t allocated, size_t reserved,
    uint16_t type_and_index) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");

/* A tensor at `offset` in one segment, which is born if `change` is positive and else dies. */
void helper_change_tensor(size_t offset, int64_t change)
{
    const size_t reserved = 64 * MiB;
    const uint16_t on_cuda_0 = 1;
    static CUdeviceptr segment;
    static size_t allocated;

    if (!segment) {
        use_device(0);
        segment = allocate(reserved);
    }
    report_usage(as_pointer(segment + offset), change, allocated += change, reserved, on_cuda_0);
}

void helper_call(void (*function)(void))
{
    function();
}

/* The driver may already have shut down, so nothing is checked. */
void helper_churn(void)
{
    for (;;) {
        CUdeviceptr address;

        if (cuMemAlloc(&address, MiB) == CUDA_SUCCESS)
            cuMemFree(address);
    }
}

static void *on_c_thread(void *bytes)
{
    helper_allocate((size_t)bytes);
    return NULL;
}

void helper_allocate_on_c_thread(size_t bytes)
{
    pthread_t thread;

    OK(pthread_create(&thread, NULL, on_c_thread, (void *)bytes));
    OK(pthread_join(thread, NULL));
}

static void in_exit_handler(int status, void *bytes)
{
    (void)status;
    helper_allocate((size_t)bytes);
}

void helper_allocate_at_exit(size_t bytes)
{
    OK(on_exit(in_exit_handler, (void *)bytes));
}

void helper_allocate_under_mutex(size_t bytes)
{
    pthread_mutex_lock(&mutex);
    sem_post(&mutex_taken);
    sem_wait(&gil_taken);
    helper_allocate(bytes);
    pthread_mutex_unlock(&mutex);
}

void helper_wait_until_mutex_is_taken(void)
{
    sem_wait(&mutex_taken);
}

/* To be called with the GIL held. */
void helper_wait_for_mutex(void)
{
    sem_post(&gil_taken);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}
