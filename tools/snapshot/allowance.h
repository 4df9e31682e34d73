/* What reading one snapshot may take. A refusal jumps back to where the reading began, so whatever
 * is allocated must be reachable from there. */
#ifndef TOOLS_SNAPSHOT_ALLOWANCE_H
#define TOOLS_SNAPSHOT_ALLOWANCE_H

#include <setjmp.h>
#include <stdlib.h>

#include "tracker/base/intern.h"
#include "tracker/base/table.h"

enum {
    REFUSAL_BYTES = 200
};

struct allowance {
    uint64_t file_bytes;
    uint64_t bytes, steps; /* taken so far */
    char refusal[REFUSAL_BYTES];
    jmp_buf refused;
};

/* Unlike a VECTOR it grows in place and by little, since one may be nearly as large as the file. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* So that an index fits in a handle. */
enum {
    INDEX_BITS = 28
};

__attribute__((format(printf, 2, 3))) _Noreturn void refuse(struct allowance *allowance,
                                                            const char *format, ...);
_Noreturn void refuse_for_memory(struct allowance *allowance);

/* Counts work that a shared reference can multiply. */
void allowance_spend(struct allowance *allowance, uint64_t steps);
uint32_t allowance_intern(struct allowance *allowance, struct intern *intern, const void *data,
                          size_t length);
void allowance_put(struct allowance *allowance, struct table *table, uint64_t key, uint32_t value);
void *allowance_grow(struct allowance *allowance, void *items, size_t *capacity, size_t needed,
                     size_t size);

#define array_reserve(allowance, a, n)                                                  \
    ((n) <= (a)->capacity                                                               \
         ? (void)0                                                                      \
         : (void)((a)->items = allowance_grow(allowance, (a)->items, &(a)->capacity, n, \
                                              sizeof *(a)->items)))

/* Gives the new item's index. */
#define array_push(allowance, a, ...)                                                     \
    (array_reserve(allowance, a, (a)->count + 1), (a)->items[(a)->count] = (__VA_ARGS__), \
     (uint32_t)(a)->count++)

/* Adds zeros until there is an item with that index. */
#define array_extend(allowance, a, index) \
    while ((a)->count <= (index))         \
    (void)array_push(allowance, a, (__typeof__(*(a)->items)){0})

#define array_free(allowance, a)                                                 \
    ((allowance)->bytes -= (a)->capacity * sizeof *(a)->items, free((a)->items), \
     (a)->items = NULL, (a)->count = (a)->capacity = 0)

#endif
