/* Turns a PyTorch memory snapshot into the bytes of a trace, for trace_open_snapshot. */
#ifndef TOOLS_SNAPSHOT_SNAPSHOT_H
#define TOOLS_SNAPSHOT_SNAPSHOT_H

#include <stdint.h>
#include <sys/types.h>

#include "tools/snapshot/allowance.h"

struct snapshot_file {
    const char *name; /* without its folder */
    uint64_t bytes;
    ssize_t (*read)(void *argument, void *into, size_t most); /* as read(2) */
    void *argument;
};

struct converted {
    char *bytes; /* to be freed; NULL after a refusal */
    size_t length;
    char refusal[REFUSAL_BYTES];
};

void snapshot_convert(const struct snapshot_file *file, struct converted *converted);

#endif
