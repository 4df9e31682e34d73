/* The lifetimes of single blocks, for the viewers that draw them. Of a long trace, only those
 * that touch a window of events around each device's peak. */
#ifndef TOOLS_EXPORT_SHARED_BLOCK_HISTORY_H
#define TOOLS_EXPORT_SHARED_BLOCK_HISTORY_H

#include "tools/common/load.h"

#define STILL_LIVE UINT64_MAX
/* From here up, addresses are made up for memory that has none. JavaScript can still hold them. */
#define MADE_UP_ADDRESSES (UINT64_C(1) << 49)
/* What pools hold beyond their blocks lies at the first of them, and the rest from here. */
#define NAMELESS_ADDRESSES (2 * MADE_UP_ADDRESSES)

/* The lifetimes of each layer add up to the measure of the same number. */
struct lifetime {
    uint64_t address, size;
    uint64_t begin, end; /* positions in the stream */
    uint64_t begin_time, end_time;
    uint32_t stack, scope, owner;
    uint32_t earlier; /* the same block's before it moved, plus one */
    uint8_t layer;    /* enum measure */
    bool is_joined;   /* to its neighbours, by a block that is live across them at the end */
    bool is_void;     /* it turned out never to have counted */
};

struct refusal {
    uint64_t position, time, size, device_free;
    uint64_t failure; /* its number in the ledger */
    uint32_t stack;
};

struct device_history {
    const struct report_device *row;
    uint64_t from, to; /* the window, as positions */
    uint64_t from_time, to_time;
    VECTOR(struct lifetime) lifetimes;
    VECTOR(struct refusal) refusals; /* the first, in the window or not */
    uint64_t refusal_count;
    uint64_t room; /* at the last refusal, where a snapshot gave that and no capacity */
};

struct history {
    struct loaded loaded; /* as of --at */
    bool is_summary;      /* then each site's bytes at the peak are one lifetime */
    uint64_t events;
    VECTOR(struct device_history) devices; /* in the report's order */
};

/* Chooses the windows, which share `most_events`; history_replay then fills them. False once it
 * has said why. */
bool history_open(struct history *history, const char *path, struct when when,
                  uint64_t most_events);
/* NULL if the report has no such device. */
struct device_history *history_device(const struct history *history, const struct device *device);
void history_free(struct history *history);

static inline bool history_is_whole(const struct history *history,
                                    const struct device_history *device)
{
    return !device->from && device->to == history->events;
}

/* "200,000 of the 5,000,000 events, from 3.1 s to 4.0 s" */
void history_describe_window(struct buffer *out, const struct history *history,
                             const struct device_history *device);

#endif
