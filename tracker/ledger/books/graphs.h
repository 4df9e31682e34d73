/* The tensors that autograd graphs hold, and the graphs that no backward pass has used. */
#ifndef TRACKER_LEDGER_BOOKS_GRAPHS_H
#define TRACKER_LEDGER_BOOKS_GRAPHS_H

#include <stdint.h>

struct tensor_set {
    uint64_t bytes, count;
    uint64_t births; /* the sum of their positions in the stream */
};

/* The graphs of a device, when they held most. */
struct graph_top {
    uint64_t bytes, tensors;
    uint64_t needed; /* the part that the model would take with no graph */
    uint64_t rest;   /* the most that was allocated besides them, in their period */
    uint64_t first_work, last_work;
    uint64_t rounds, freed; /* calls of the model, and graphs freed unused, in its period */
    uint32_t stack;
};

/* The time since the last backward pass, or since the job left a loop that made none. */
struct graph_period {
    uint64_t began, last_freed; /* positions; tensors from before `began` no longer count */
    struct tensor_set live;
    struct tensor_set young;   /* those born since a graph was last freed */
    struct tensor_set falling; /* those freed since the last allocation */
    uint64_t first_work, call_work, call_script, fresh_work;
    uint64_t calls, calls_with_input, calls_at_freed, freed;
    uint64_t made, made_by_trained; /* tensors, and those of sites that a backward pass has used */
    uint64_t last_size, widest, result, output, largest, rest;
    uint32_t stack; /* of the largest */
    uint32_t fresh_site,
        input_site; /* accounts: of the script's last tensor, and of a call's input */
    bool has_failed, was_in_layer;
    struct graph_top top;    /* since a graph was last freed */
    struct graph_top unused; /* the largest that was */
};

struct graph_books {
    uint32_t periods;
    struct graph_period period;
    uint64_t most_rounds_used; /* that one backward pass has followed */
    uint64_t peak_without;     /* of allocated, less the graphs that were still unused */
    struct graph_top unused;   /* the largest of the earlier periods */
};

#endif
