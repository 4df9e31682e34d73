/* A stack that is being taken, and the two ways to take it. */
#ifndef SHIM_STACKS_NATIVE_WALK_H
#define SHIM_STACKS_NATIVE_WALK_H

#include "shim/stacks/native.h"
#include "shim/stacks/native/trail.h"

enum {
    SMALLEST_PAGE = 4096
};

struct walk {
    struct native_frame *frames;
    size_t count, most;
    uintptr_t own_start, own_size; /* this library, whose frames are left out */
    uintptr_t floor;               /* the frames below this are the unwinder's own */
};

/* False once the walk is full. */
static inline bool walk_add(struct walk *walk, uintptr_t address, uintptr_t stack)
{
    if (address - walk->own_start >= walk->own_size)
        walk->frames[walk->count++] = (struct native_frame){address, stack};
    return walk->count < walk->most;
}

/* Asks the kernel, so a bad address is no fault. */
bool walk_can_read(uintptr_t page);

/* Follows cached rules up from a function's frame record: its caller's frame pointer, then its
 * return address. False when it stopped short, at a frame that is not simple. */
bool walk_by_rules(struct walk *walk, const uintptr_t *record, struct trail *trail);

/* Starts again with libunwind, or else libgcc. With neither, it leaves the walk as it is. */
void walk_by_library(struct walk *walk);

#endif
