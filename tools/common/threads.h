/* Spreads work over the cores that this process may use. */
#ifndef TOOLS_COMMON_THREADS_H
#define TOOLS_COMMON_THREADS_H

#include <stddef.h>

/* Calls `work` on up to `most` threads, this one among them, and waits for them all. */
void threads_run(void *(*work)(void *), void *argument, size_t most);

#endif
