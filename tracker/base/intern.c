#include "tracker/base/intern.h"

#include <string.h>

#include "tracker/base/memory.h"
#include "tracker/base/table.h"

enum {
    FIRST_CAPACITY = 256,
    CHUNK_BYTES = 256 << 10
};

struct entry {
    uint32_t hash, length;
    _Atomic uint32_t value;
    _Alignas(8) char data[];
};

/* Every piece of memory starts with one, so that intern_free can find them all. */
struct intern_chunk {
    struct intern_chunk *older;
    size_t size, used;
};

/* A full index is replaced by one of twice the size and kept, since a reader may still be in it. */
struct intern_index {
    uint32_t capacity;       /* of `entries`; there are twice as many slots */
    _Atomic uint32_t *slots; /* ids, by hash */
    struct entry *entries[]; /* by id */
};

static void *take(struct intern *intern, size_t bytes, size_t limit)
{
    struct intern_chunk *chunk = intern->chunk;

    bytes = (bytes + 7) & ~(size_t)7;
    if (!chunk || chunk->size - chunk->used < bytes) {
        size_t size = sizeof *chunk + bytes > CHUNK_BYTES ? sizeof *chunk + bytes : CHUNK_BYTES;

        if (intern->bytes + size > limit || !(chunk = memory_get(size)))
            return NULL;
        *chunk = (struct intern_chunk){intern->chunk, size, sizeof *chunk};
        atomic_signal_fence(memory_order_release); /* a fork must not find it half made */
        intern->chunk = chunk;
        intern->bytes += size;
    }
    chunk->used += bytes;
    return (char *)chunk + chunk->used - bytes;
}

static void publish(struct intern_index *index, uint32_t id)
{
    uint32_t mask = 2 * index->capacity - 1, at = index->entries[id]->hash & mask;

    while (atomic_load_explicit(&index->slots[at], memory_order_relaxed))
        at = (at + 1) & mask;
    /* Whoever finds the id must see its entry. */
    atomic_store_explicit(&index->slots[at], id, memory_order_release);
}

static struct intern_index *index_with_room(struct intern *intern, size_t limit)
{
    struct intern_index *old = intern->index, *index;
    uint32_t count = intern->count, capacity = old ? 2 * old->capacity : FIRST_CAPACITY;

    if (old && count + 1 < old->capacity)
        return old;
    index = take(intern, sizeof *index + capacity * (sizeof(void *) + 2 * sizeof(uint32_t)), limit);
    if (!index)
        return NULL;
    index->capacity = capacity;
    index->slots = (_Atomic uint32_t *)&index->entries[capacity];
    for (uint32_t id = 1; old && id <= count; id++) {
        index->entries[id] = old->entries[id];
        if (index->entries[id])
            publish(index, id);
    }
    intern->index = index;
    return index;
}

uint32_t intern_find(const struct intern *intern, const void *data, size_t length)
{
    const struct intern_index *index = intern->index;
    uint32_t hash, mask, id;

    if (!index)
        return 0;
    hash = (uint32_t)hash_bytes(0, data, length);
    mask = 2 * index->capacity - 1;
    for (uint32_t at = hash & mask; (id = index->slots[at]); at = (at + 1) & mask) {
        const struct entry *entry = index->entries[id];

        if (entry->hash == hash && entry->length == length && !memcmp(entry->data, data, length))
            break;
    }
    return id;
}

uint32_t intern_append(struct intern *intern, const void *data, size_t length, size_t limit)
{
    struct intern_index *index = index_with_room(intern, limit);
    struct entry *entry = index && data ? take(intern, sizeof *entry + length + 1, limit) : NULL;
    uint32_t id = intern->count + 1;

    if (index && !data)
        intern->count = id;
    if (!entry)
        return index && !data ? id : 0;
    entry->hash = (uint32_t)hash_bytes(0, data, length);
    entry->length = (uint32_t)length;
    memcpy(entry->data, data, length);
    /* The count comes after the entry, for readers that walk the ids, and before the slot, so
     * that an id that was found can be read. */
    index->entries[id] = entry;
    intern->count = id;
    publish(index, id);
    return id;
}

uint32_t intern_add(struct intern *intern, const void *data, size_t length, size_t limit)
{
    uint32_t id = intern_find(intern, data, length);

    if (id)
        return id;
    pthread_mutex_lock(&intern->lock);
    id = intern_find(intern, data, length);
    if (!id)
        id = intern_append(intern, data, length, limit);
    pthread_mutex_unlock(&intern->lock);
    return id;
}

static struct entry *entry_of(const struct intern *intern, uint32_t id)
{
    return id && id <= intern->count ? intern->index->entries[id] : NULL;
}

_Atomic uint32_t *intern_value(const struct intern *intern, uint32_t id)
{
    struct entry *entry = entry_of(intern, id);

    return entry ? &entry->value : NULL;
}

void intern_after_fork(struct intern *intern)
{
    pthread_mutex_init(&intern->lock, NULL);
}

const void *intern_get(const struct intern *intern, uint32_t id, size_t *length)
{
    const struct entry *entry = entry_of(intern, id);

    if (length)
        *length = entry ? entry->length : 0;
    return entry ? entry->data : NULL;
}

void intern_free(struct intern *intern)
{
    for (struct intern_chunk *chunk = intern->chunk, *older; chunk; chunk = older) {
        older = chunk->older;
        memory_put(chunk, chunk->size);
    }
    memset(intern, 0, sizeof *intern);
}
