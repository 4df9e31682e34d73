/* An ordered index from a space and an address to a value that is never 0: a treap whose
 * priorities are hashes of the keys. It starts as all zeros. */
#ifndef TRACKER_BASE_RANGES_H
#define TRACKER_BASE_RANGES_H

#include <stdint.h>

#include "tracker/base/memory.h"

struct range_node {
    uint64_t address;
    uint32_t children[2];
    uint32_t value;
    uint16_t space;
};

struct ranges {
    VECTOR(struct range_node) nodes; /* index 0 is "none" */
    uint32_t root, free_node;
};

/* Adds or replaces; false when there is no memory. */
bool ranges_put(struct ranges *ranges, uint16_t space, uint64_t address, uint32_t value);
/* Only if the key still has this value. */
void ranges_remove(struct ranges *ranges, uint16_t space, uint64_t address, uint32_t value);
/* The value of the highest address in the space that is not above this one, or 0. */
uint32_t ranges_at_or_below(const struct ranges *ranges, uint16_t space, uint64_t address);

#endif
