#include "tracker/trace/catalog_chunks.h"

#include "tracker/base/memory.h"
#include "tracker/trace/format.h"

enum {
    FULL_CHUNK = 1 << 20,
    LONGEST_ENTRY = 1 << 16,
    HIGHEST_ID = 1 << 21
};
enum {
    MOST_WORDS = LONGEST_ENTRY / sizeof(uint32_t)
};

/* Any entry but a name is a list of 32-bit words. */
struct words {
    const uint32_t *items;
    size_t count;
};

/* Stacks that come one after another mostly share their outer frames. */
static void write_words(struct wire *wire, struct words words, struct words previous)
{
    size_t shared = 0;

    while (shared < words.count && shared < previous.count &&
           words.items[words.count - 1 - shared] == previous.items[previous.count - 1 - shared])
        shared++;
    wire_number(wire, shared, 0);
    wire_number(wire, words.count - shared, 0);
    for (size_t i = 0; i < words.count - shared; i++)
        wire_number(wire, words.items[i], 0);
}

/* Writes entries from `id` on until the chunk is full, and returns the next id. */
static uint32_t write_chunk(struct buffer *out, const struct catalog *catalog,
                            enum catalog_table table, uint32_t id, uint32_t last,
                            const struct table *wanted)
{
    struct wire *wire = &(struct wire){.out = out};
    size_t start = chunk_begin(out), length;
    struct words previous = {0};
    uint32_t holes = 0;

    wire_number(wire, table, 0);
    wire_number(wire, id, 0);
    for (; id <= last && (holes || out->length - start < FULL_CHUNK); id++) {
        const void *entry = intern_get(&catalog->tables[table], id, &length);

        if (wanted && !table_get(wanted, id, table)) {
            holes++;
            continue;
        }
        wire_number(wire, holes, 0);
        holes = 0;
        if (table == CATALOG_NAMES) {
            wire_bytes(wire, entry,
                       wire_number(wire, length < LONGEST_ENTRY ? length : LONGEST_ENTRY, 0));
        } else {
            struct words words = {entry, length / sizeof *words.items};

            write_words(wire, words, previous);
            previous = words;
        }
    }
    chunk_end(out, start, CHUNK_CATALOG);
    return id;
}

void catalog_chunks_write(struct buffer *out, const struct catalog *catalog,
                          struct catalog_cursor *cursor, const struct table *wanted)
{
    struct catalog_cursor now;

    /* Last table first, so that whatever an entry refers to is counted too. */
    for (int table = CATALOG_TABLES; table-- > 0;)
        now.counts[table] = catalog_count(catalog, table);
    for (enum catalog_table table = 0; table < CATALOG_TABLES; table++) {
        for (uint32_t id = cursor->counts[table] + 1; id <= now.counts[table];)
            id = write_chunk(out, catalog, table, id, now.counts[table], wanted);
    }
    *cursor = now;
}

/* `words` ends at the end of `room`, where the shared ones already are. */
static void read_words(struct wire *wire, uint32_t *room, struct words *words)
{
    size_t shared = wire_number(wire, 0, words->count);
    size_t own = wire_number(wire, 0, MOST_WORDS - shared);
    uint32_t *first = room + MOST_WORDS - shared - own;

    for (size_t i = 0; i < own; i++)
        first[i] = (uint32_t)wire_number(wire, 0, UINT32_MAX);
    *words = (struct words){first, shared + own};
}

static bool is_well_formed(enum catalog_table table, struct words words)
{
    static const size_t sizes[CATALOG_TABLES] = {[CATALOG_BINARIES] = sizeof(struct binary),
                                                 [CATALOG_FRAMES] = sizeof(struct frame),
                                                 [CATALOG_NAMINGS] = sizeof(struct naming),
                                                 [CATALOG_STACKS] = sizeof(struct stack),
                                                 [CATALOG_SCOPES] = sizeof(struct scope)};
    const struct stack *stack = (const struct stack *)words.items;
    size_t size = words.count * sizeof *words.items;

    if (table != CATALOG_STACKS)
        return size == sizes[table];
    return size >= sizes[table] && stack->vendor_frames <= stack->count &&
           size == sizes[table] + (size_t)stack->count * sizeof *stack->frames;
}

/* A writer's entries all differ, unless they were cut to length. Equal ones would take quadratic
 * time to index. */
static bool is_repeated(const struct intern *table, const void *entry, size_t length)
{
    return length < LONGEST_ENTRY && intern_find(table, entry, length);
}

static bool read_table(struct wire *wire, struct catalog *catalog, enum catalog_table table)
{
    uint32_t *room = memory_get(LONGEST_ENTRY);
    struct words words = {0};
    bool fits = room;

    if (wire_get(wire) != catalog_count(catalog, table) + 1ULL)
        wire_fail(wire);
    while (fits && wire->at < wire->end) {
        uint64_t holes = wire_get(wire);
        const void *entry;
        size_t length;

        fits = holes < HIGHEST_ID && catalog_count(catalog, table) + holes < HIGHEST_ID;
        while (fits && holes--)
            fits = catalog_load(catalog, table, NULL, 0);
        if (table == CATALOG_NAMES) {
            length = wire_number(wire, 0, LONGEST_ENTRY);
            entry = wire_bytes(wire, NULL, length);
        } else {
            read_words(wire, room, &words);
            entry = words.items;
            length = words.count * sizeof *words.items;
            if (!is_well_formed(table, words))
                wire_fail(wire);
        }
        if (!wire->bad && is_repeated(&catalog->tables[table], entry, length))
            wire_fail(wire);
        fits = fits && (wire->bad || catalog_load(catalog, table, entry, length));
    }
    memory_put(room, LONGEST_ENTRY);
    return fits;
}

bool catalog_chunks_read(struct wire *wire, struct catalog *catalog)
{
    uint64_t table = wire_get(wire);

    if (table < CATALOG_TABLES)
        return read_table(wire, catalog, table);
    wire_skip_rest(wire);
    return true;
}
