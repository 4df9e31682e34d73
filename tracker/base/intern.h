/* Gives each distinct string of bytes a small id, counting from 1. Entries never move or change,
 * so finding and reading one takes no lock; only adding one does. It starts as all zeros. */
#ifndef TRACKER_BASE_INTERN_H
#define TRACKER_BASE_INTERN_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct intern {
    struct intern_index *_Atomic index;
    _Atomic uint32_t count;
    pthread_mutex_t lock;
    struct intern_chunk *chunk;
    size_t bytes; /* taken from the kernel so far */
};

/* 0 when these bytes have not been added. */
uint32_t intern_find(const struct intern *intern, const void *data, size_t length);
/* 0 when there is no memory, or when the table already takes `limit` bytes. */
uint32_t intern_add(struct intern *intern, const void *data, size_t length, size_t limit);
/* Gives the next id even to bytes that have one, or leaves a hole if `data` is NULL. It takes no
 * lock. */
uint32_t intern_append(struct intern *intern, const void *data, size_t length, size_t limit);
/* The bytes, aligned to 8 and followed by a zero; NULL for an id that was never given. */
const void *intern_get(const struct intern *intern, uint32_t id, size_t *length);
/* A word that goes with an entry and may change; 0 at first. NULL for an id that was never given.
 */
_Atomic uint32_t *intern_value(const struct intern *intern, uint32_t id);
/* Whatever another thread was adding at the fork, the child's copy is sound but for its lock. */
void intern_after_fork(struct intern *intern);
void intern_free(struct intern *intern);

#endif
