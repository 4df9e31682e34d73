/* Packs events into a few bytes each. A training loop repeats itself, so an event is written as its
 * differences from the one that last came after the same stacks. Both sides keep the same state,
 * from the start of the trace; it starts as all zeros. */
#ifndef TRACKER_TRACE_CODEC_H
#define TRACKER_TRACE_CODEC_H

#include "tracker/events/event.h"
#include "tracker/trace/wire.h"

enum {
    CODEC_CONTEXTS = 1 << 12,
    CODEC_ADDRESSES = 1 << 14,
    LONGEST_PACKED_EVENT = 128
};

struct codec {
    uint64_t microseconds, last_new_address;
    uint32_t stacks[2], since_stack;
    struct event guesses[CODEC_CONTEXTS];
    uint64_t addresses[CODEC_ADDRESSES];
};

/* Returns the end of what it wrote. Times are kept to the microsecond, and never go back. */
uint8_t *codec_pack(struct codec *codec, const struct event *event, uint8_t *at);

/* Unpacks up to `most` events, until the bytes end or turn out bad. Returns how many. */
size_t codec_unpack(struct codec *codec, struct wire *wire, struct event *events, size_t most);

#endif
