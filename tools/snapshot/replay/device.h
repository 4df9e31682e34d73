/* One device of a snapshot, as it is replayed. */
#ifndef TOOLS_SNAPSHOT_REPLAY_DEVICE_H
#define TOOLS_SNAPSHOT_REPLAY_DEVICE_H

#include "tools/allocator/settings.h"
#include "tools/snapshot/replay/output.h"
#include "tools/snapshot/replay/stacks.h"

/* What the devices share. */
struct replay {
    const struct contents *contents;
    struct output output;
    struct stacks stacks;
    struct allocator_settings settings;
    uint32_t settings_name;
    uint64_t spare_pages;
    uint32_t actions; /* a bit for each that occurs */
    bool is_literal;  /* PyTorch's allocator did not make these sizes, so they are not rounded */
    bool begins_late; /* something was there before the history */
    bool ends_early;  /* the history does not lead to the final state */
};

/* Addresses from `start` to that of the next piece. No segment ever begins or ends inside one. */
struct piece {
    uint64_t start;
    uint32_t final;      /* the segment that has it at the end, plus one */
    uint32_t first, end; /* the pieces of the plain segment that it is in now */
    uint32_t pages;      /* how many it is mapped as now */
    bool is_live, is_small;
    bool is_touched;  /* by the history */
    bool is_unplaced; /* no tensor has yet shown which sizes it serves */
    struct origin origin;
};

/* One that the history does not show from its birth to its death. */
struct tensor {
    uint64_t address, size, requested; /* the size is 0 until it is known */
    uint32_t stack;
    uint32_t born; /* the number of its entry, or 0 */
    bool is_pending;
};

struct device_replay {
    struct replay *replay;
    struct allowance *allowance;
    uint8_t id;
    /* Added to its addresses. The ledger needs them unique in the process and never 0, but an
     * export of several processes repeats them. */
    uint64_t shift;
    bool starts_at_zero;
    uint64_t made_up; /* the bytes of the segments that came with no address */
    struct cursor history, rest;
    const struct entry *entry;             /* the next, which `rest` follows; NULL at the end */
    uint32_t number;                       /* of that entry, from 1 */
    bool is_releasing;                     /* the last entry gave memory back */
    ARRAY(struct listed_segment) segments; /* at the end */
    ARRAY(struct piece) pieces;            /* by address; the last has no bytes */
    size_t unplaced;
    ARRAY(struct tensor) older; /* than the history */
    ARRAY(struct tensor) final;
    size_t next_final;
    struct table tensors;      /* by address */
    struct table large_starts; /* where in each MiB a large block begins, plus one */
};

/* Of a history that has been checked. NULL at its end. */
static inline const struct entry *next_entry(const struct device_replay *device,
                                             struct cursor *cursor)
{
    const struct contents *contents = device->replay->contents;
    uint32_t handle = contents_next(contents, cursor);

    return handle ? &contents->entries.items[index_of(handle)] : NULL;
}

static inline bool action_is_of_segment(enum action action)
{
    return action >= ACTION_SEGMENT_ALLOC && action <= ACTION_SEGMENT_UNMAP;
}

static inline bool action_releases(enum action action)
{
    return action == ACTION_SEGMENT_FREE || action == ACTION_SEGMENT_UNMAP;
}

static inline void device_emit(struct device_replay *device, struct event event)
{
    event.device = device->id;
    output_event(&device->replay->output, event);
}

/* For an event that has an address. */
static inline void device_emit_at(struct device_replay *device, struct event event)
{
    event.address += device->shift;
    device_emit(device, event);
}

#endif
