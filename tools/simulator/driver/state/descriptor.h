/* The descriptors that stand for exported memory. Like NVIDIA's, they are all openings of one file.
 * Each stands at its own ticket, and has a lock on it that shows whether it is open. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_DESCRIPTOR_H
#define TOOLS_SIMULATOR_DRIVER_STATE_DESCRIPTOR_H

#include "tools/simulator/driver/state/physical.h"

CUresult descriptor_open(const void *ticket, size_t size, int *descriptor);
/* Keeps the memory until the descriptor's last copy is closed. */
void descriptor_hold(int descriptor, struct physical *physical);
/* Lets go of what closed descriptors held. */
void exports_sweep(void);

#endif
