/* The one table of settings, and their parser. */
#ifndef TRACKER_SETTINGS_H
#define TRACKER_SETTINGS_H

#include <limits.h>
#include <stdint.h>

#include "tracker/base/buffer.h"
#include "tracker/limit_setting.h"

#define SETTING_PREFIX "MEMTRACK_"
#define REPORT_BY_LAUNCHER "alerts,then-report" /* what `memtrack run` makes of "stderr" */
#define PATTERN_LETTERS "prh%"                  /* what may follow a % in a path */

enum destination {
    TO_STDERR,
    TO_NOWHERE,
    TO_FILE,
    TO_ALERTS /* no report, but running out of memory is told */
};

enum stack_kinds {
    STACKS_NATIVE = 1 << 0,
    STACKS_PYTHON = 1 << 1
};
enum {
    DEEPEST_STACK = 1024
};

/* A path is a pattern, and is empty when it is not set. */
struct settings {
    struct report_setting {
        enum destination to;
        bool is_by_launcher; /* `memtrack run` will print it after the alerts */
        char pattern[PATH_MAX];
    } report;
    char output[PATH_MAX];
    struct limits limit;
    uint64_t ring;
    unsigned stacks; /* enum stack_kinds */
    unsigned depth;
    unsigned kernels;  /* how many launches to keep */
    int signal;        /* or 0 */
    uint64_t interval; /* nanoseconds, or 0 */
    uint64_t trace_max;
    char metrics[PATH_MAX];
    bool tensors, holders, nvml, nvtx, handlers;
};

struct setting {
    const char *name; /* after the prefix */
    const char *accepted;
    const char *by_default;
    bool (*parse)(struct span text, void *field); /* leaves the field alone when it fails */
    size_t offset;
};

extern const struct setting setting_table[];
extern const size_t setting_count;

/* Reads every MEMTRACK_ variable of a list like `environ`, over the defaults. Each one that is
 * refused adds a line to `complaints`. `settings` starts as all zeros. */
void settings_read(struct settings *settings, char *const *environment, struct buffer *complaints);
/* No list holds every word that people try as a keyword: adds a line if one has become a file. */
void settings_mention_bare_word(const struct settings *settings, struct buffer *out);

#endif
