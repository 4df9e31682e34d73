/* What a framework's hook says of the job at a tensor's birth or death, in an event's `marks`.
 * Traces store these numbers. */
#ifndef TRACKER_EVENTS_MARKS_H
#define TRACKER_EVENTS_MARKS_H

#include <stdbool.h>

/* What the stack of a birth shows. */
enum hint {
    HINT_NONE = 0,
    HINT_MODEL_SETUP = 1, /* a model is being built, loaded or moved */
    HINT_FORWARD = 2,
    HINT_OPTIMIZER = 3,
    HINT_WEIGHTS = 4,   /* a gathered copy of them, however short its life */
    HINT_GRADIENTS = 5, /* a buffer that holds them from step to step */
    HINT_WORKSPACE = 6, /* a library's, or a weight's cast in no graph, however long it lives */
    HINT_KV_CACHE = 7,  /* the keys and values that a language model keeps of its past tokens */
};

enum mark {
    MARK_HINT = 7,
    MARK_PRESENT = 1 << 3,
    MARK_BACKWARD = 1 << 4,  /* the thread is running a backward pass */
    MARK_RECORDING = 1 << 5, /* it records a graph: inside a backward pass, it is recomputing */
    MARK_DRIVER = 1 << 6,    /* it is one that starts passes, and so waits while they run */
    MARK_IN_GRAPH = 1 << 7,  /* born of an operation that has added a node to a graph */
};

/* A hint with no other mark states a block's role, and says nothing of the job's phase. */
static inline bool marks_state_role(unsigned marks)
{
    return marks && marks <= MARK_HINT;
}

#endif
