/* Memory straight from the kernel. The host's malloc is off limits: a producer may hold its lock
 * while it waits for the ring, and a signal handler may ask for the last report. */
#ifndef TRACKER_BASE_MEMORY_H
#define TRACKER_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory, or NULL. */
void *memory_get(size_t bytes);
/* The same with every page already present, so that first use takes no fault. */
void *memory_get_prefaulted(size_t bytes);
void memory_put(void *memory, size_t bytes);
/* Whether a request has ever failed. */
bool memory_ran_short(void);

/* One of a few blocks that are kept for saying that there is no memory, or NULL. */
enum {
    SPARE_BYTES = 16 << 10
};
void *memory_get_spare(void);

/* A growing array that starts as all zeros. */
#define VECTOR(type)  \
    struct {          \
        type *items;  \
        size_t count; \
        size_t bytes; \
    }

/* `items` is the address of the vector's pointer. */
bool vector_grow(void *items, size_t *bytes, size_t needed);

#define vector_reserve(v, n)                                   \
    (((v)->items && (n) * sizeof *(v)->items <= (v)->bytes) || \
     vector_grow(&(v)->items, &(v)->bytes, (n) * sizeof *(v)->items))

/* Appends a value; false when there is no memory for it. */
#define vector_push(v, ...) \
    (vector_reserve(v, (v)->count + 1) && ((v)->items[(v)->count++] = (__VA_ARGS__), true))

#define vector_free(v) \
    (memory_put((v)->items, (v)->bytes), (v)->items = NULL, (v)->count = (v)->bytes = 0)

#define vector_each(item, v) \
    for (__typeof__(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->count; item++)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
