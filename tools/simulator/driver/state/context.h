/* A context, a stream in it, and each thread's stack of contexts. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_CONTEXT_H
#define TOOLS_SIMULATOR_DRIVER_STATE_CONTEXT_H

#include <stdatomic.h>

#include "tools/simulator/driver/state/device.h"
#include "tools/simulator/driver/state/store.h"

struct stream {
    struct object object;
    struct context *context;
    unsigned flags;
    int priority;
    bool is_legacy;
    uint64_t capture_id; /* of the last capture that it joined */
};

struct context {
    struct object object;
    struct device *device;
    atomic_bool active;
    int references;
    unsigned flags;
    size_t limits[CU_LIMIT_MAX]; /* 0 until set */
    struct stream legacy_stream;
};

CUresult context_status(void);
struct context *context_current(void);
struct device *context_device(void);

bool context_stack_is_full(void);
/* The stack is not full. */
void context_push(struct context *context);
/* Does nothing to an empty stack. */
void context_pop(void);

#endif
