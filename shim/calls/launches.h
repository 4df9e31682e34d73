/* Tells the flight recorder of launches and faults, for any vendor. These may change errno. */
#ifndef SHIM_CALLS_LAUNCHES_H
#define SHIM_CALLS_LAUNCHES_H

#include "shim/core/setup.h"
#include "tracker/events/launch.h"

static inline bool launches_are_recorded(void)
{
    return process_setup.settings.kernels;
}

/* When the session starts. */
void launches_start(void);

/* Sends a buffer of the launch that this thread sends next. Both need a running session. */
void launches_add_buffer(struct launch_buffer buffer, bool vendor_knows);
/* It takes the stack. */
void launches_add(struct launch launch);

/* Only a device's first fault is recorded: the vendor repeats it to every later call. */
bool launches_claim_fault(int device);
/* With `may_be_address`, a bad address could be the cause. */
void launches_add_fault(int device, const char *description, bool may_be_address);

#endif
