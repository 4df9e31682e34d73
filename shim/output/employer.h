/* Tells a pool that dismisses its workers from a launcher that ends a rank in mid-work. */
#ifndef SHIM_OUTPUT_EMPLOYER_H
#define SHIM_OUTPUT_EMPLOYER_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether this process is a copy of that one's program, made to work for it. A launcher, such as
 * torchrun, a shell or `memtrack run`, starts another program. Safe in a signal handler. */
bool is_employer(pid_t pid);

#endif
