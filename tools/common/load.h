/* Reads one trace into a report. */
#ifndef TOOLS_COMMON_LOAD_H
#define TOOLS_COMMON_LOAD_H

#include "tools/common/source_lines.h"
#include "tracker/trace/reader/reader.h"

/* What a report's `current` is as of. All zeros is the end. */
struct when {
    enum {
        WHEN_ENDED,
        WHEN_TIME,
        WHEN_PEAK
    } kind;
    uint64_t time;
    bool or_ended;   /* a trace that ends before the time is taken at its end, not refused */
    bool or_summary; /* and so is a summary */
};
#define AT_THE_END ((struct when){.kind = WHEN_ENDED})

struct loaded {
    struct trace *trace;
    struct report report; /* its native frames have their lines, where those can be found */
    char error[256];      /* the cause, without the path */
};

/* False with `error` set, and then there is nothing to free. */
bool load(struct loaded *loaded, const char *path, struct when when, enum additions additions);
/* The same for the whole trace, with the watcher called after each event. A summary has none. */
bool load_watching(struct loaded *loaded, const char *path, struct trace_watcher watcher,
                   enum additions additions);
void loaded_free(struct loaded *loaded);

static inline unsigned load_passes(struct when when)
{
    return when.kind == WHEN_PEAK ? 2 : 1;
}

#endif
