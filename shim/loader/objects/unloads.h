/* Anything remembered about a code address holds only until a library is next closed. */
#ifndef SHIM_LOADER_OBJECTS_UNLOADS_H
#define SHIM_LOADER_OBJECTS_UNLOADS_H

#include <stdatomic.h>
#include <stdint.h>

extern _Atomic uint32_t unload_count;

/* Never 0, so that memory that is still zero belongs to no era. */
static inline uint32_t loader_era(void)
{
    return atomic_load_explicit(&unload_count, memory_order_acquire) + 1;
}

#endif
