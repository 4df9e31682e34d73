/* The last chances to search, as Python exits. */
#ifndef SHIM_HOLDERS_AT_EXIT_H
#define SHIM_HOLDERS_AT_EXIT_H

/* On any thread, and under any lock. It only lays the hooks. */
void holders_watch_for_exit(void);
/* For a failure that has had no search: also stops at sys.exit. */
void holders_watch_for_system_exit(void);
/* In _exit. `caller` is its return address. */
void holders_before_sudden_exit(const void *caller);

#endif
