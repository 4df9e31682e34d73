/* What a hook in a framework's pool publishes. Such a pool cuts tensors out of a vendor's blocks,
 * and has none of the streams, size classes or totals of PyTorch's. These keep errno. */
#ifndef SHIM_CALLS_POOL_HOOK_H
#define SHIM_CALLS_POOL_HOOK_H

#include <stdbool.h>
#include <stdint.h>

#include "shim/calls/call.h"

struct pool_tensor {
    uint64_t address, size;
    int device;
    uint32_t stack, scope;
    uint8_t marks; /* see marks.h */
};

/* The calling thread's, for the two functions that take one. */
uint32_t pool_take_stack(void);
/* A block that was not announced as a segment becomes one with its first tensor. */
void pool_add_tensor(const struct pool_tensor *tensor);
/* Before the pool can give the address out again. */
void pool_free_tensor(int device, uint64_t address);
/* `limit` is the most that the pool may hold, or 0. An error that is not final may be caught by a
 * library that then asks for less. */
void pool_gave_up(const struct pool_tensor *request, uint64_t limit, bool is_final);

#endif
