/* Sorting that is safe inside a host process. */
#ifndef TRACKER_BASE_SORT_H
#define TRACKER_BASE_SORT_H

#include <stddef.h>

/* qsort, less its call to malloc. */
void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
/* The same for the `first` that come first; the others are left in any order. */
void sort_first(void *items, size_t count, size_t first, size_t size,
                int (*compare)(const void *, const void *));

#define vector_sort_first(v, first, compare) \
    sort_first((v)->items, (v)->count, first, sizeof *(v)->items, compare)
#define vector_sort(v, compare) sort((v)->items, (v)->count, sizeof *(v)->items, compare)

/* A comparison's result for ascending order. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
