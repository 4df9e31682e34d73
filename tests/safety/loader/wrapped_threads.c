/* Like some profilers', this pthread_create waits until the new thread has asked the loader who it
 * is. */
#include <pthread.h>
#include <semaphore.h>

#include "tests/support/case.h"

struct start {
    void *(*run)(void *);
    void *argument;
    sem_t is_named;
};

static void *name_and_run(void *shared)
{
    struct start start = *(struct start *)shared;
    Dl_info info;

    REQUIRE(dladdr((void *)start.run, &info));
    sem_post(&((struct start *)shared)->is_named);
    return start.run(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    struct start start = {.run = run, .argument = argument};

    OK(sem_init(&start.is_named, 0, 0) || next(thread, attributes, name_and_run, &start));
    return sem_wait(&start.is_named);
}

int main(void)
{
    use_device(0);
    allocate(MiB);
}
