/* The names, frames and stacks that events refer to by id. Any thread may add to it or read it.
 * Id 0 is "unknown", which is also what an addition gives once the catalog is full. */
#ifndef TRACKER_EVENTS_CATALOG_H
#define TRACKER_EVENTS_CATALOG_H

#include <stdbool.h>

#include "tracker/base/intern.h"

/* Each table's entries refer only to earlier tables, or to its own earlier entries. */
enum catalog_table {
    CATALOG_NAMES = 0,
    CATALOG_BINARIES = 1,
    CATALOG_FRAMES = 2,
    CATALOG_NAMINGS = 3,
    CATALOG_STACKS = 4,
    CATALOG_SCOPES = 5,
    CATALOG_TABLES = 6
};

struct catalog {
    struct intern tables[CATALOG_TABLES];
};

/* A program or a shared library. Both are names; the build id is in hexadecimal, or 0. */
struct binary {
    uint32_t path, build_id;
};

/* A native frame is added with `binary` and `offset` alone, and named later. A Python frame has no
 * binary, and is named again only if it is of a notebook's cell. A frame that is all zeros stands
 * for frames that were left out. */
struct frame {
    uint64_t offset; /* of an address inside the call instruction, as in the binary's symbols */
    uint32_t binary;
    uint32_t function, file; /* names */
    uint32_t line;           /* 0 when unknown */
};

struct naming {
    uint32_t frame, function, file, line;
};

struct stack {
    uint32_t owner;         /* a name */
    uint32_t caller;        /* the binary of the innermost frame that is not the vendor's */
    uint32_t vendor_frames; /* how many of the frames, innermost, are the driver's or a runtime's */
    uint32_t count;
    uint32_t frames[]; /* innermost first */
};

struct scope {
    uint32_t parent, name;
};

uint32_t catalog_add_name(struct catalog *catalog, const char *name);
uint32_t catalog_add_binary(struct catalog *catalog, struct binary binary);
uint32_t catalog_add_frame(struct catalog *catalog, struct frame frame);
/* A later naming of a frame replaces an earlier one. */
void catalog_name_frame(struct catalog *catalog, struct naming naming);
/* A stack with no frames, which only names its owner, still fits when others no longer do. */
uint32_t catalog_add_stack(struct catalog *catalog, const struct stack *stack);
uint32_t catalog_add_scope(struct catalog *catalog, struct scope scope);

/* For a reader: appends a well-formed entry, or a hole for NULL. False when it is full. */
bool catalog_load(struct catalog *catalog, enum catalog_table table, const void *entry,
                  size_t size);

/* The ids in use run from 1 to this. */
static inline uint32_t catalog_count(const struct catalog *catalog, enum catalog_table table)
{
    return catalog->tables[table].count;
}

/* An unknown id gives NULL for a name, and all zeros for the others. */
const char *catalog_name(const struct catalog *catalog, uint32_t id);
struct binary catalog_binary(const struct catalog *catalog, uint32_t id);
/* With its naming filled in, if it has one. */
struct frame catalog_frame(const struct catalog *catalog, uint32_t id);
struct frame catalog_frame_as_added(const struct catalog *catalog, uint32_t id);
uint32_t catalog_naming_of(const struct catalog *catalog, uint32_t frame);
const struct stack *catalog_stack(const struct catalog *catalog, uint32_t id);
struct scope catalog_scope(const struct catalog *catalog, uint32_t id);

void catalog_after_fork(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

#endif
