/* Writes that raise no SIGPIPE or SIGXFSZ, and wait for a reader only so long. They return 0 or an
 * error number, and must run with signals blocked. */
#ifndef SHIM_OUTPUT_SAFE_WRITE_H
#define SHIM_OUTPUT_SAFE_WRITE_H

#include <stdbool.h>
#include <stddef.h>

/* Writes from `*sent` on, and advances it. EAGAIN when the rest would have to wait. */
int write_now(int descriptor, const void *data, size_t length, size_t *sent);
bool is_ready(int descriptor);
/* False once the reader has taken nothing for ten seconds, or for one if a fatal signal waits. */
bool await_reader(int descriptor);
int write_all(int descriptor, const void *data, size_t length);

#endif
