/* The trace that a snapshot becomes. */
#ifndef TOOLS_SNAPSHOT_REPLAY_OUTPUT_H
#define TOOLS_SNAPSHOT_REPLAY_OUTPUT_H

#include "tools/snapshot/allowance.h"
#include "tracker/analysis/process.h"
#include "tracker/trace/catalog_chunks.h"
#include "tracker/trace/codec.h"

/* The snapshot's own numbering; a trace is free to choose. */
enum {
    SPACE_TENSORS = SPACE_POINTERS + 1,
    SPACE_PAGES
};

struct output {
    struct allowance *allowance;
    uint64_t time; /* that the next event gets */
    struct catalog catalog;
    struct catalog_cursor written;
    struct codec codec;
    size_t packed_length;
    uint8_t packed[64 << 10];
    struct buffer chunks;
    ARRAY(char) bytes;
};

/* First, and again last. */
void output_process(struct output *output, const struct process *process);
void output_event(struct output *output, struct event event);
void output_note(struct output *output, const char *text);
/* All but the bytes. */
void output_free(struct output *output);

#endif
