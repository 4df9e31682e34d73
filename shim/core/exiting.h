/* Whether the process has begun to exit, and exit handlers that a hook can safely register. */
#ifndef SHIM_CORE_EXITING_H
#define SHIM_CORE_EXITING_H

#include <stdbool.h>

/* True once exit has been called: what a runtime tears down from then on was live at exit. */
bool process_is_exiting(void);
void process_begin_exit(void);
/* It was only the main thread that ended. */
void process_cancel_exit(void);

/* atexit, for a hook. */
bool process_at_exit(void (*handler)(void));
/* Gets ahead of the exit handlers that have been registered so far. */
void process_watch_for_exit(void);

#endif
