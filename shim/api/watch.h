/* Holds a stretch of the run, such as one test, to limits of its own, and says which lines held the
 * memory at its peak. There is one watch at a time, and a forked child starts with none. The two
 * exports are for the pytest plugin, and are no public API. */
#ifndef SHIM_API_WATCH_H
#define SHIM_API_WATCH_H

#include <stdbool.h>
#include <stddef.h>

/* Each limit is a size as people type it, or NULL. Returns an enum beginning. */
int memtrack_watch_begin(const char *reserved, const char *allocated);
/* Only for the caller that began the watch. Returns an enum outcome, with its reasons in `text`,
 * cut to fit. */
int memtrack_watch_end(char *text, size_t size);

#endif
