/* Lines up processes by wall clock and UUID, to name who else held a GPU when a request failed. */
#ifndef TOOLS_CLI_COMPARE_OOM_NEIGHBOURS_H
#define TOOLS_CLI_COMPARE_OOM_NEIGHBOURS_H

#include "tools/common/load.h"
#include "tracker/base/json.h"
#include "tracker/render/printer.h"

struct oom_moment {
    const char *uuid;
    uint64_t time, bytes;
    int32_t index;
};

/* When and where a process ran, and ran out. Texts come from text_keep. */
struct gpu_use {
    const char *path;
    int32_t pid, rank;
    uint64_t started, ended; /* wall clock; the end is UNKNOWN unless the trace was read to it */
    const char **uuids;
    size_t uuid_count;
    struct oom_moment *ooms;
    size_t oom_count;
};

struct gpu_use gpu_use_of(const struct loaded *loaded, const char *path);
void gpu_use_free(struct gpu_use *gpu_use);

/* These read again the trace of each process that may have been there, and no other. */
void oom_neighbours_write(struct printer *printer, const struct gpu_use *all, size_t count);
void oom_neighbours_add_to_json(struct json *json, const struct gpu_use *all, size_t count);

#endif
