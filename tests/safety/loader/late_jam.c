/* A dlopen gets stuck behind dl_iterate_phdr at the worst moment: just as the library has called
 * pthread_create. With WRAPPED, that is a wrapper which calls dlsym, as a profiler's does. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/auxv.h>

#include "tests/support/case.h"
#include "tests/support/list_lock.h"

#define LOADER_SIZE (MiB / 4)

static sem_t may_open;
static _Thread_local bool is_armed;

static void let_dlopen_begin(void)
{
    if (is_armed) {
        is_armed = false;
        sem_post(&may_open);
        poll(NULL, 0, 300);
    }
}

#ifdef WRAPPED
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");

    let_dlopen_begin();
    return next(thread, attributes, run, argument);
}
#else
void *__libc_calloc(size_t count, size_t size);

/* The loader calls it for a new thread, just before it takes its lock. */
void *calloc(size_t count, size_t size)
{
    if ((uintptr_t)__builtin_return_address(0) - getauxval(AT_BASE) < LOADER_SIZE)
        let_dlopen_begin();
    return __libc_calloc(count, size);
}
#endif

static void *open_library(void *unused)
{
    sem_wait(&may_open);
    REQUIRE(dlopen("libm.so.6", RTLD_NOW));
    return unused;
}

int main(void)
{
    pthread_t holder, opener;

    OK(sem_init(&may_open, 0, 0));
    OK(cuInit(0));
    OK(pthread_create(&opener, NULL, open_library, NULL));
    holder = park();
    is_armed = true;
    use_device(0);
    allocate(MiB);
    OK(sem_post(&may_open));
    unpark();
    OK(pthread_join(holder, NULL) || pthread_join(opener, NULL));
}
