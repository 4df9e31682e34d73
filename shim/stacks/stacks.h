/* Gives the calling thread's stack, Python and native frames merged, an id in the catalog. */
#ifndef SHIM_STACKS_STACKS_H
#define SHIM_STACKS_STACKS_H

#include <stddef.h>
#include <stdint.h>

/* How many native frames it takes to tell the owner, whatever the settings say. */
enum owner_depth {
    OWNER_IS_CALLER = 1,
    OWNER_IS_BEYOND_VENDOR = 32
};

/* It may change errno. */
uint32_t stacks_take(enum owner_depth owner_depth);

#endif
