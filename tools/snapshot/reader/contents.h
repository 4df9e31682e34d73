/* What is kept of a snapshot. No tree of objects is built: each dictionary becomes a small record,
 * chosen by its keys, as soon as it is complete. */
#ifndef TOOLS_SNAPSHOT_READER_CONTENTS_H
#define TOOLS_SNAPSHOT_READER_CONTENTS_H

#include "tools/snapshot/allowance.h"

/* A handle is one of these above an index. */
enum sort {
    SORT_MISSING,
    SORT_OTHER, /* None, or anything that no snapshot needs */
    SORT_NUMBER,
    SORT_TEXT,       /* in `texts` */
    SORT_POOL,       /* a pair of numbers, in `pools`; 0 for (0, 0) */
    SORT_EMPTY,      /* a list or a tuple */
    SORT_STACK,      /* a list of frames, in `stacks` */
    SORT_LIST,       /* any other, in `lists` */
    SORT_DICTIONARY, /* one that is no record; the index is an enum defect */
    SORT_FRAME,
    SORT_ENTRY,
    SORT_BLOCK,
    SORT_SEGMENT,
    SORT_SETTINGS,
    SORT_ROOT
};

enum defect {
    DEFECT_UNFILLED,
    DEFECT_UNKNOWN,
    DEFECT_TOO_LARGE
};

static inline uint32_t handle_of(enum sort sort, uint32_t index)
{
    return (uint32_t)sort << INDEX_BITS | index;
}

static inline enum sort sort_of(uint32_t handle)
{
    return handle >> INDEX_BITS;
}

static inline uint32_t index_of(uint32_t handle)
{
    return handle & ((1U << INDEX_BITS) - 1);
}

enum {
    SIZE_BITS = 44,
    TIME_BITS = 52,
    MOST_FRAMES = 1024 /* a stack's outer ones are dropped */
};

/* In the order of their words, in records.c. */
enum action {
    ACTION_ALLOC,
    ACTION_FREE_REQUESTED,
    ACTION_FREE_COMPLETED,
    ACTION_FREE, /* both at once */
    ACTION_SEGMENT_ALLOC,
    ACTION_SEGMENT_MAP,
    ACTION_SEGMENT_FREE,
    ACTION_SEGMENT_UNMAP,
    ACTION_OOM,
    ACTION_OTHER
};

/* Of a device's history. There may be one for every 30 bytes of the file. */
struct __attribute__((packed, aligned(8))) entry {
    uint64_t address;          /* or the size of a refused request */
    uint64_t size : SIZE_BITS; /* or what was free on the device then, plus one; 0 if unknown */
    uint64_t time : TIME_BITS; /* microseconds since 1970, plus one; 0 if unknown */
    uint32_t action : 32 - INDEX_BITS;
    uint32_t origin : INDEX_BITS;
};
_Static_assert(sizeof(struct entry) == 24, "entries are most of the memory");

struct origin {
    uint64_t stream;
    uint32_t stack, pool; /* indexes, or 0 */
};

struct listed_frame {
    uint64_t line;
    uint32_t name, file; /* in `texts`, or 0 */
};

/* A list of frames, as it is after each batch that was added to it. */
struct listed_stack {
    uint32_t before, count; /* of all the batches */
    uint32_t frames[];      /* of this one */
};

enum listed_state {
    LISTED_FREE,
    LISTED_ALLOCATED,
    LISTED_PENDING /* freed, but in use on another stream */
};

struct listed_block {
    uint64_t address, size, requested;
    uint32_t stack;
    uint8_t state; /* enum listed_state */
    bool has_address;
};

struct listed_segment {
    uint64_t address, size;
    uint64_t allocated; /* for one that lists no blocks */
    struct origin origin;
    uint32_t blocks; /* a handle */
    uint32_t device;
    bool has_address, is_small, is_expandable;
};

struct listed_settings {
    uint64_t max_split; /* 0 for none */
    uint32_t text;
    bool is_expandable;
};

struct root {
    uint32_t segments, histories, settings; /* handles */
};

/* Records that are made one after another have consecutive handles, so most lists are one run. */
struct run {
    uint32_t first, count;
    uint32_t next; /* 0 for none, since the first run of all follows no other */
};

struct list {
    uint32_t first_run, last_run;
    uint64_t count;
};

struct contents {
    struct allowance *allowance;
    struct intern texts, pools, frames, stacks, origins;
    ARRAY(struct entry) entries;
    ARRAY(struct listed_block) blocks;
    ARRAY(struct listed_segment) segments;
    ARRAY(struct listed_settings) settings;
    ARRAY(struct root) roots;
    ARRAY(struct list) lists;
    ARRAY(struct run) runs;
    struct root root;
};

/* What is left of a list. */
struct cursor {
    struct run run;
};

/* Refuses what is neither a list nor absent. `name` is the list's key. */
struct cursor contents_open_list(const struct contents *contents, uint32_t list, const char *name);

/* The next item's handle, or 0. */
static inline uint32_t contents_next(const struct contents *contents, struct cursor *cursor)
{
    if (!cursor->run.count && !cursor->run.next)
        return 0;
    if (!cursor->run.count)
        cursor->run = contents->runs.items[cursor->run.next];
    cursor->run.count--;
    return cursor->run.first++;
}

/* The index of an item, which is refused unless it has the sort. */
uint32_t contents_expect(const struct contents *contents, uint32_t item, enum sort sort,
                         const char *list_name);

/* Empty for 0. */
const char *contents_text(const struct contents *contents, uint32_t id);

static inline const struct origin *contents_origin(const struct contents *contents,
                                                   const struct entry *entry)
{
    return intern_get(&contents->origins, entry->origin, NULL);
}

void contents_free(struct contents *contents);

#endif
