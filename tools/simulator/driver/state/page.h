/* Where plain device blocks lie, as measured on an H100. The device gives out whole pages. A block
 * that is larger than one has pages of its own. Any other goes into the smallest hole that fits it
 * in its context's shared pages, the oldest among equals. A page goes with its last block. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_PAGE_H
#define TOOLS_SIMULATOR_DRIVER_STATE_PAGE_H

#include "tools/simulator/driver/state/context.h"

/* Gives a plain block its address, and charges the books for any new pages. */
CUresult pages_place(const struct context *context, uint64_t bytes, struct range *place);
void pages_vacate(struct device *device, uint64_t start, uint64_t bytes);
bool page_is_shared(CUdeviceptr address);

#endif
