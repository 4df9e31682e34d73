#include "tools/common/threads.h"

#include <pthread.h>
#include <sched.h>

/* Each holds a whole ledger, and this may be a login node that others share. */
enum {
    MOST_THREADS = 4
};

void threads_run(void *(*work)(void *), void *argument, size_t most)
{
    pthread_t helpers[MOST_THREADS];
    cpu_set_t allowed;
    size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    size_t started = 0;

    while (started + 1 < MOST_THREADS && started + 1 < cores && started + 1 < most &&
           pthread_create(&helpers[started], NULL, work, argument) == 0)
        started++;
    work(argument);
    while (started)
        pthread_join(helpers[--started], NULL);
}
