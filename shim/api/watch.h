/* Holds a stretch of the run, such as one test, to limits of its own, and says which lines held the
 * memory at its peak. There is one watch at a time, and a forked child starts with none. The
 * exports are for the pytest plugin, and are no public API. */
#ifndef SHIM_API_WATCH_H
#define SHIM_API_WATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The bytes of a size as people type it, or -1. */
int64_t memtrack_parse_size(const char *text);
/* Begins a watch, unless one is on. */
bool memtrack_watch_peaks(uint64_t reserved, uint64_t allocated);
/* Only for the caller that began the watch. Returns an enum outcome, with its reasons in `text`,
 * cut to fit. */
int memtrack_watch_end(char *text, size_t size);

#endif
