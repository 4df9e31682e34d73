#include "tracker/events/catalog.h"

#include <string.h>

enum {
    MOST_STACKS = 250000,
    ROOM_FOR_OWNERS = 5 << 20 /* enough for an index of that many, and a chunk */
};

static const size_t limits[CATALOG_TABLES] = {
    [CATALOG_NAMES] = 32 << 20,   [CATALOG_BINARIES] = 1 << 20, [CATALOG_FRAMES] = 16 << 20,
    [CATALOG_NAMINGS] = 16 << 20, [CATALOG_STACKS] = 48 << 20,  [CATALOG_SCOPES] = 4 << 20,
};

static uint32_t add(struct catalog *catalog, enum catalog_table table, const void *data,
                    size_t size)
{
    return intern_add(&catalog->tables[table], data, size, limits[table]);
}

static const void *get(const struct catalog *catalog, enum catalog_table table, uint32_t id)
{
    static const struct frame zeros; /* the largest kind of entry */
    const void *entry = intern_get(&catalog->tables[table], id, NULL);

    return entry ? entry : &zeros;
}

uint32_t catalog_add_name(struct catalog *catalog, const char *name)
{
    return name ? add(catalog, CATALOG_NAMES, name, strlen(name)) : 0;
}

uint32_t catalog_add_binary(struct catalog *catalog, struct binary binary)
{
    return add(catalog, CATALOG_BINARIES, &binary, sizeof binary);
}

uint32_t catalog_add_frame(struct catalog *catalog, struct frame frame)
{
    return add(catalog, CATALOG_FRAMES, &frame, sizeof frame);
}

static void link_naming(struct catalog *catalog, uint32_t id)
{
    const struct naming *naming = get(catalog, CATALOG_NAMINGS, id);
    _Atomic uint32_t *link = intern_value(&catalog->tables[CATALOG_FRAMES], naming->frame);

    if (link)
        *link = id;
}

void catalog_name_frame(struct catalog *catalog, struct naming naming)
{
    link_naming(catalog, add(catalog, CATALOG_NAMINGS, &naming, sizeof naming));
}

uint32_t catalog_naming_of(const struct catalog *catalog, uint32_t frame)
{
    const _Atomic uint32_t *link = intern_value(&catalog->tables[CATALOG_FRAMES], frame);

    return link ? *link : 0;
}

bool catalog_load(struct catalog *catalog, enum catalog_table table, const void *entry, size_t size)
{
    /* A table with holes is laid out differently, and may need a little more than its source. */
    uint32_t id = intern_append(&catalog->tables[table], entry, size, 2 * limits[table]);

    if (table == CATALOG_NAMINGS)
        link_naming(catalog, id);
    return id;
}

uint32_t catalog_add_stack(struct catalog *catalog, const struct stack *stack)
{
    struct intern *stacks = &catalog->tables[CATALOG_STACKS];
    size_t size = sizeof *stack + stack->count * sizeof *stack->frames;

    if (!stack->count)
        return intern_add(stacks, stack, size, limits[CATALOG_STACKS] + ROOM_FOR_OWNERS);
    return stacks->count < MOST_STACKS ? add(catalog, CATALOG_STACKS, stack, size)
                                       : intern_find(stacks, stack, size);
}

uint32_t catalog_add_scope(struct catalog *catalog, struct scope scope)
{
    return add(catalog, CATALOG_SCOPES, &scope, sizeof scope);
}

const char *catalog_name(const struct catalog *catalog, uint32_t id)
{
    return intern_get(&catalog->tables[CATALOG_NAMES], id, NULL);
}

struct binary catalog_binary(const struct catalog *catalog, uint32_t id)
{
    return *(const struct binary *)get(catalog, CATALOG_BINARIES, id);
}

struct frame catalog_frame_as_added(const struct catalog *catalog, uint32_t id)
{
    return *(const struct frame *)get(catalog, CATALOG_FRAMES, id);
}

struct frame catalog_frame(const struct catalog *catalog, uint32_t id)
{
    struct frame frame = catalog_frame_as_added(catalog, id);
    uint32_t named = catalog_naming_of(catalog, id);

    if (named) {
        const struct naming *naming = get(catalog, CATALOG_NAMINGS, named);

        frame.function = naming->function;
        frame.file = naming->file;
        frame.line = naming->line;
    }
    return frame;
}

const struct stack *catalog_stack(const struct catalog *catalog, uint32_t id)
{
    return get(catalog, CATALOG_STACKS, id);
}

struct scope catalog_scope(const struct catalog *catalog, uint32_t id)
{
    return *(const struct scope *)get(catalog, CATALOG_SCOPES, id);
}

void catalog_after_fork(struct catalog *catalog)
{
    for (enum catalog_table table = 0; table < CATALOG_TABLES; table++)
        intern_after_fork(&catalog->tables[table]);
}

void catalog_free(struct catalog *catalog)
{
    for (enum catalog_table table = 0; table < CATALOG_TABLES; table++)
        intern_free(&catalog->tables[table]);
}
