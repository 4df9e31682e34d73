/* Remembers the device of each hooked pool. Most of a pool's calls ask no vendor for anything, and
 * so do not show it. A key is any number under 2^56 that names the pool, such as its address. */
#ifndef SHIM_CALLS_POOL_DEVICES_H
#define SHIM_CALLS_POOL_DEVICES_H

#include <stdbool.h>
#include <stdint.h>

/* NO_DEVICE for a pool that is unknown, or is not to be seen into. */
int pool_device(uint64_t key);
/* The same, but an unknown pool gets `device` for good. Give NO_DEVICE for a tensor that is
 * missed: a block that showed only the later ones would seem emptier than it is. */
int pool_device_settle(uint64_t key, int device);
/* Was it given NO_DEVICE? */
bool pool_is_unseen(uint64_t key);

#endif
