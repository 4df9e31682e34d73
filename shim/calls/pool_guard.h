/* Surrounds a call to a hooked pool, which may throw a C++ exception. */
#ifndef SHIM_CALLS_POOL_GUARD_H
#define SHIM_CALLS_POOL_GUARD_H

#include <stdint.h>

/* What `allocate` gets from a vendor is a segment: reserved, but not in use. A refusal is no
 * failure then, unless an exception follows: the pool has given up on `size` bytes. Returns the
 * device that was asked, or NO_DEVICE. `key` is as in struct pool_call, or 0. */
int pool_guard(uint64_t size, uint64_t key, void (*allocate)(void *context), void *context);

#endif
