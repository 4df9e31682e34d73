/* The host process's life cycle: load, fork and exit. */
#ifndef SHIM_PROCESS_PROCESS_H
#define SHIM_PROCESS_PROCESS_H

#include "shim/core/clock.h"
#include "tracker/base/os.h"
#include "tracker/base/settings.h"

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

/* True once exit has been called: what a runtime tears down from then on was live at exit. */
bool process_is_exiting(void);
/* atexit, for a hook. */
bool process_at_exit(void (*handler)(void));
/* Gets ahead of the exit handlers that have been registered so far. */
void process_watch_for_exit(void);

#endif
