/* Device memory that the driver takes for itself: it is resident, but not reserved. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_OVERHEAD_H
#define TOOLS_SIMULATOR_DRIVER_STATE_OVERHEAD_H

#include "tools/simulator/driver/state/context.h"

/* Takes device memory for `owner`, until that or the context goes. */
CUresult overhead_charge(struct context *context, enum sim_cost cost, const void *owner);
bool overhead_is_charged(const struct context *context, const void *owner);
void overhead_refund(const void *owner);
void overhead_release(const struct context *context);
/* A kernel outside any library needs room the first time, though its module's cost stands for it in
 * the books. */
CUresult overhead_first_use(const struct context *context, const void *kernel);

#endif
