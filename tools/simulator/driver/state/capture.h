/* The stream captures that are under way, and the calls that they forbid. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_CAPTURE_H
#define TOOLS_SIMULATOR_DRIVER_STATE_CAPTURE_H

#include "tools/simulator/driver/state/context.h"

struct capture {
    struct object object;
    uint64_t id;
    struct graph *graph;
    struct stream *origin;
    struct context *context;
    const void *thread;
    CUstreamCaptureMode mode;
    bool blocks_legacy, invalidated;
};

extern struct object_class capture_class;
/* Its address also tells threads apart. */
extern _Thread_local CUstreamCaptureMode thread_capture_mode;

struct capture *capture_next(const struct capture *previous);
struct capture *capture_find(uint64_t id);
CUresult capture_invalidate(struct capture *capture, CUresult error);
CUresult capture_refuse_unsafe_call(void);
CUresult capture_refuse_context_wait(const struct context *context);
CUresult capture_refuse_legacy_use(const struct stream *stream);
/* The legacy stream waits for every blocking stream, so it is unusable while one is captured. */
struct capture *capture_blocking(const struct stream *stream);

#endif
