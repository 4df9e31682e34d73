/* A record of kernel launches and operators, with the buffers that each was given. */
#ifndef TRACKER_EVENTS_LAUNCH_H
#define TRACKER_EVENTS_LAUNCH_H

#include <stdint.h>

#include "tracker/base/memory.h"

enum {
    MOST_LAUNCHES = 1000000,
    MOST_ARGUMENTS = 512,            /* of one launch */
    MOST_RECORDED_BUFFERS = 1 << 19, /* of all; past it the oldest launches go */
};

/* Events and traces store the numbers of these three. */
enum launch_form {
    LAUNCH_KERNEL = 0,
    LAUNCH_CAPTURED = 1, /* added to a graph, so it has not run */
    LAUNCH_OPERATOR = 2,
    LAUNCH_REFUSED = 3, /* only in an event: it drops the arguments */
};

enum buffer_role {
    ROLE_PARAMETER = 0,
    ROLE_INPUT = 1,
    ROLE_WORKSPACE = 2,
    ROLE_OUTPUT = 3,
    ROLE_MEMBER = 4, /* a word of a struct that was passed by value */
    BUFFER_ROLES = 5
};

enum buffer_state {
    BUFFER_UNKNOWN = 0,
    BUFFER_LIVE = 1,
    BUFFER_FREED = 2
};

struct launch_buffer {
    uint64_t address, offset, size; /* the last two are in and of its block */
    uint64_t bytes;                 /* what an operator said that it uses */
    uint32_t allocated_by, freed_by;
    uint32_t argument; /* counted from 0 */
    uint8_t role, state, device;
    bool is_tensor;
};

struct launch {
    uint64_t time, step, stream;
    uint32_t name, stack;
    uint32_t buffer_count;
    uint8_t form, device;
    bool ended_well; /* a wait has said so; only the ledger keeps this */
};

/* Oldest first. Each launch's buffers follow those of the one before. */
struct launch_record {
    VECTOR(struct launch) launches;
    VECTOR(struct launch_buffer) buffers;
};

/* Drops the oldest launches until at most `count`, and MOST_RECORDED_BUFFERS, are left. */
void launch_record_trim(struct launch_record *record, size_t count);
/* `to` is empty. It gets what a trim of `from` would leave; false when there is no memory. */
bool launch_record_copy(struct launch_record *to, const struct launch_record *from, size_t count);
/* Whether the launches' counts add up to the buffers. */
bool launch_record_is_whole(const struct launch_record *record);
void launch_record_free(struct launch_record *record);

#endif
