/* A hash table from a 64-bit key and a 32-bit tag to a value that is never 0. It starts as all
 * zeros, and belongs to one thread at a time. */
#ifndef TRACKER_BASE_TABLE_H
#define TRACKER_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct table_slot {
    uint64_t key;
    uint32_t tag;
    uint32_t value;
};

struct table {
    struct table_slot *slots;
    size_t capacity, count;
    size_t most; /* it grows at this count */
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    __extension__ unsigned __int128 product = hash ^ word ^ UINT64_C(0x2d358dccaa6c78a5);

    product *= UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(uint64_t hash, const char *data, size_t length)
{
    uint64_t word;

    hash ^= length;
    for (; length >= sizeof word; data += sizeof word, length -= sizeof word) {
        memcpy(&word, data, sizeof word);
        hash = hash_mix(hash, word);
    }
    word = 0;
    if (length)
        memcpy(&word, data, length);
    return hash_mix(hash, word);
}

static inline size_t table_home(const struct table *table, uint64_t key, uint32_t tag)
{
    return hash_mix(key, (uint64_t)tag << 40 | tag) & (table->capacity - 1);
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline struct table_slot *table_probe(const struct table *table, uint64_t key, uint32_t tag)
{
    for (size_t at = table_home(table, key, tag);; at = (at + 1) & (table->capacity - 1)) {
        struct table_slot *slot = &table->slots[at];

        if (!slot->value || (slot->key == key && slot->tag == tag))
            return slot;
    }
}

/* 0 when the key is absent. */
static inline uint32_t table_get(const struct table *table, uint64_t key, uint32_t tag)
{
    return table->count ? table_probe(table, key, tag)->value : 0;
}

bool table_grow(struct table *table);

/* Adds or replaces; false when there is no memory. */
static inline bool table_put(struct table *table, uint64_t key, uint32_t tag, uint32_t value)
{
    struct table_slot *slot;

    if (table->count >= table->most && !table_grow(table))
        return false;
    slot = table_probe(table, key, tag);
    table->count += !slot->value;
    *slot = (struct table_slot){key, tag, value};
    return true;
}

void table_remove(struct table *table, uint64_t key, uint32_t tag);
/* For a slot from table_probe that is in use. */
void table_remove_slot(struct table *table, const struct table_slot *slot);
void table_free(struct table *table);

#endif
