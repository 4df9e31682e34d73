/* Remembers a 32-bit value for a code address until a library is next closed. It takes no lock, and
 * a newer address may push out an older one. It starts as all zeros. */
#ifndef SHIM_STACKS_NATIVE_CACHE_H
#define SHIM_STACKS_NATIVE_CACHE_H

#include <stddef.h>

#include "shim/loader/objects/unloads.h"

enum {
    ADDRESS_CACHE_BITS = 14
};
#define ADDRESS_CACHE_MIX UINT64_C(0x9e3779b97f4a7c15)

/* The seal ties the word to its address, so a slot that two threads have torn is a miss. */
struct address_cache {
    _Alignas(16) struct address_slot {
        _Atomic uint64_t word, seal;
    } slots[1 << ADDRESS_CACHE_BITS];
};

static inline struct address_slot *cache_slot(struct address_cache *cache, uintptr_t address)
{
    return &cache->slots[address * ADDRESS_CACHE_MIX >> (64 - ADDRESS_CACHE_BITS)];
}

/* 0 when nothing is remembered. */
static inline uint32_t cache_get(struct address_cache *cache, uintptr_t address, uint32_t era)
{
    struct address_slot *slot = cache_slot(cache, address);
    uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
    uint64_t seal = atomic_load_explicit(&slot->seal, memory_order_relaxed);

    if (word >> 32 != era || (seal ^ word * ADDRESS_CACHE_MIX) != address)
        return 0;
    return (uint32_t)word;
}

/* `era` must have been read before the value was worked out. */
static inline void cache_put(struct address_cache *cache, uintptr_t address, uint32_t era,
                             uint32_t value)
{
    struct address_slot *slot = cache_slot(cache, address);
    uint64_t word = (uint64_t)era << 32 | value;

    atomic_store_explicit(&slot->seal, address ^ word * ADDRESS_CACHE_MIX, memory_order_relaxed);
    atomic_store_explicit(&slot->word, word, memory_order_release);
}

#endif
