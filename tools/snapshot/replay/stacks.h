/* Puts a snapshot's stacks in the catalog, and reads from them what the hook in a live job would
 * have marked. */
#ifndef TOOLS_SNAPSHOT_REPLAY_STACKS_H
#define TOOLS_SNAPSHOT_REPLAY_STACKS_H

#include "tools/snapshot/reader/contents.h"
#include "tracker/events/catalog.h"
#include "tracker/events/event.h"

struct known_frame {
    uint32_t id; /* in the catalog */
    uint16_t traits;
    uint8_t maker;
};

struct known_stack {
    uint32_t id;
    uint16_t hints;
    uint8_t thread; /* MARK_DRIVER, MARK_BACKWARD, or 0 if it does not show */
    bool was_saved; /* a backward pass has freed one of its tensors */
};

struct stacks {
    const struct contents *contents;
    struct catalog *catalog;
    ARRAY(struct known_frame) frames;
    ARRAY(struct known_stack) stacks;
    uint32_t owner, converted;
    bool has_history;  /* some entry has frames */
    bool lacks_engine; /* the job runs backward passes, but only Python's frames were taken */
    bool is_full;
    uint8_t thread; /* of the last tensor to show it */
};

/* It needs `has_history` set. */
void stacks_start(struct stacks *stacks, const struct contents *contents, struct catalog *catalog);
/* These take a listed stack, or 0. */
uint32_t stacks_id(struct stacks *stacks, uint32_t stack);
void stacks_mark_birth(struct stacks *stacks, uint32_t stack, struct event *event);
/* For what the history does not show being made. */
uint32_t stacks_id_of_older(struct stacks *stacks, uint32_t stack);
void stacks_mark_older(struct stacks *stacks, uint32_t stack, struct event *event);
uint8_t stacks_mark_death(struct stacks *stacks, uint32_t stack, uint32_t stack_of_birth);
void stacks_free(struct stacks *stacks);

#endif
