/* A run is one call of a jitted function or an operator. Its arrays get its caller's stack, with
 * its name as the innermost frame, also where worker threads with no Python make them. */
#ifndef SHIM_FRAMEWORKS_XLA_RUNS_H
#define SHIM_FRAMEWORKS_XLA_RUNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tracker/events/event.h"

struct run_plan {
    uint64_t computes; /* 0 if it only fills or updates, as a loop over weights does */
    uint32_t frame, temporaries_frame;      /* from runs_add_frame, or 0 */
    uint64_t temporary_bytes, output_bytes; /* that it allocates on each device, or 0 */
};

/* The name need not end with a zero. */
uint32_t runs_add_frame(const char *name, size_t length, const char *suffix);

/* Is the name one of these? They have a space before and after each. */
bool runs_is_listed(const char *name, size_t length, const char *names);

/* Returns what runs_end takes. Both keep errno. */
int runs_begin(const struct run_plan *plan);
void runs_end(int run);

/* For a request that this thread is making: 0 unless it is part of a run. `marks` is set for the
 * run's temporary block. */
uint32_t runs_find_stack(int device, uint64_t bytes, uint8_t *marks);
/* For a request to a vendor that is known to be one array. */
void runs_mark_array(struct event *request);

#endif
