/* Lines up processes by wall clock and UUID, to name who else held a GPU when a request failed. */
#ifndef TOOLS_CLI_COMPARE_OOM_NEIGHBOURS_H
#define TOOLS_CLI_COMPARE_OOM_NEIGHBOURS_H

#include "tools/common/load.h"
#include "tracker/base/json.h"

struct shortage {
    const char *uuid;
    uint64_t time, bytes;
    int32_t index;
};

/* When and where a process ran, and ran out. Texts come from text_keep. */
struct presence {
    const char *path;
    int32_t pid, rank;
    uint64_t started, ended; /* wall clock; the end is UNKNOWN unless the trace was read to it */
    const char **uuids;
    size_t uuid_count;
    struct shortage *shortages;
    size_t shortage_count;
};

struct presence presence_of(const struct loaded *loaded, const char *path);
void presence_free(struct presence *presence);

/* These read again the trace of each process that may have been there, and no other. */
void neighbours_write(struct printer *printer, const struct presence *all, size_t count);
void neighbours_add_to_json(struct json *json, const struct presence *all, size_t count);

#endif
