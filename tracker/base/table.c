#include "tracker/base/table.h"

#include "tracker/base/inlining.h"
#include "tracker/base/memory.h"

enum {
    SMALLEST_TABLE = 256,
    LARGEST_SPARSE = 1 << 15 /* while it fits a cache, empty slots cost less than collisions */
};

RARE bool table_grow(struct table *table)
{
    struct table grown = {
        .capacity = table->capacity ? 2 * table->capacity : SMALLEST_TABLE,
        .count = table->count,
    };

    grown.slots = memory_get(grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t at = 0; at < table->capacity; at++) {
        const struct table_slot *slot = &table->slots[at];

        if (slot->value)
            *table_probe(&grown, slot->key, slot->tag) = *slot;
    }
    grown.most = grown.capacity / (grown.capacity < LARGEST_SPARSE ? 8 : 2);
    table_free(table);
    *table = grown;
    return true;
}

void table_remove(struct table *table, uint64_t key, uint32_t tag)
{
    if (table_get(table, key, tag))
        table_remove_slot(table, table_probe(table, key, tag));
}

void table_remove_slot(struct table *table, const struct table_slot *slot)
{
    size_t mask = table->capacity - 1, hole = (size_t)(slot - table->slots);

    /* Later entries move up into the hole, so that a week of removals leaves no tombstones. */
    for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
        size_t home = table_home(table, table->slots[at].key, table->slots[at].tag);

        if (((at - home) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].value = 0;
    table->count--;
}

void table_free(struct table *table)
{
    memory_put(table->slots, table->capacity * sizeof *table->slots);
    *table = (struct table){0};
}
