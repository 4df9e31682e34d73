/* scarce_threads BEFORE|AFTER FIRST COUNT: the main thread leaves before or after a worker uses the
 * device. Of the threads asked for since the worker's, COUNT are refused, beginning with FIRST. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "tests/support/case.h"

static _Atomic long asked = -1;
static long first, count;
static bool leaves_before;
static pthread_t main_thread;
static sem_t has_used;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    long number = asked++;

    return number >= first && number < first + count ? EAGAIN
                                                     : next(thread, attributes, run, argument);
}

static void *work(void *unused)
{
    if (leaves_before)
        OK(pthread_join(main_thread, NULL));
    use_device(0);
    allocate(MiB);
    sem_post(&has_used);
    if (!leaves_before)
        OK(pthread_join(main_thread, NULL));
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t worker;

    REQUIRE(argc == 4);
    leaves_before = strcmp(argv[1], "BEFORE") == 0;
    first = strtol(argv[2], NULL, 10);
    count = strtol(argv[3], NULL, 10);
    main_thread = pthread_self();
    OK(sem_init(&has_used, 0, 0));
    OK(pthread_create(&worker, NULL, work, NULL));
    if (!leaves_before)
        OK(sem_wait(&has_used));
    pthread_exit(NULL);
}
