/* Holds the lock of dl_iterate_phdr, as threadpoolctl does while it waits for the GIL. */
#ifndef TESTS_SUPPORT_LIST_LOCK_H
#define TESTS_SUPPORT_LIST_LOCK_H

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static sem_t is_parked, may_go;

static inline int call_once(struct dl_phdr_info *info, size_t size, void *function)
{
    (void)info, (void)size;
    ((void (*)(void))function)();
    return 1;
}

static inline void *hold_lock_for(void *function)
{
    dl_iterate_phdr(call_once, function);
    return NULL;
}

static inline void stay(void)
{
    sem_post(&is_parked);
    while (sem_wait(&may_go)) {
    }
}

/* Returns a thread that holds the lock from now until `unpark`. */
static inline pthread_t park(void)
{
    pthread_t holder;

    if (sem_init(&is_parked, 0, 0) || sem_init(&may_go, 0, 0) ||
        pthread_create(&holder, NULL, hold_lock_for, (void *)stay) || sem_wait(&is_parked))
        abort();
    return holder;
}

static inline void unpark(void)
{
    sem_post(&may_go);
}

#endif
