/* What is fixed as the process starts: its settings, its folders and the origin of its clock. */
#ifndef SHIM_CORE_SETUP_H
#define SHIM_CORE_SETUP_H

#include "shim/core/clock.h"
#include "tracker/base/os.h"
#include "tracker/settings.h"

struct process_setup {
    uint64_t origin;  /* the monotonic clock when the process started */
    uint64_t started; /* the same moment, since 1970 */
    bool is_forked;
    struct buffer complaints;
    struct settings settings;
    char folder[PATH_MAX]; /* where the process started; read only when a setting names a path */
    char home[PATH_MAX];
};

extern struct process_setup process_setup;

/* Fills process_setup. Another library's constructor can get here before ours has run. */
void process_prepare(void);

/* In whole microseconds, as a trace keeps it. */
static inline uint64_t process_time(void)
{
    uint64_t now = clock_quick();

    return now > process_setup.origin ? (now - process_setup.origin) / 1000 * 1000 : 0;
}

#endif
