/* For a pool that gives up by throwing a C++ exception. */
#ifndef SHIM_CALLS_POOL_GUARD_H
#define SHIM_CALLS_POOL_GUARD_H

#include <stdint.h>

/* Calls `allocate` between pool_enter and pool_leave, and returns the device of that pool_call. If
 * it throws after a vendor has run out of memory, the pool has given up on `size` bytes. */
int pool_guard(uint64_t size, void (*allocate)(void *context), void *context);

#endif
