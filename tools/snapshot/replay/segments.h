/* What a device has reserved, through its history. */
#ifndef TOOLS_SNAPSHOT_REPLAY_SEGMENTS_H
#define TOOLS_SNAPSHOT_REPLAY_SEGMENTS_H

#include "tools/snapshot/replay/device.h"

#define FLAGS_OF_SEGMENT (FLAG_FRAMEWORK | CALLER_ALLOCATOR << CALLER_SHIFT)

/* Finds what was there before the history, and emits it. */
void segments_start(struct device_replay *device);
void segments_apply(struct device_replay *device, const struct entry *entry);
/* After a tensor's event: says whom the segments serve that it is the first in. */
void segments_place(struct device_replay *device, uint64_t address, uint64_t size);
/* For a request that failed. */
void segments_place_request(struct device_replay *device, const struct origin *origin,
                            uint64_t size);
/* The end of the plain segment that has the address now, or 0. */
uint64_t segments_end_at(const struct device_replay *device, uint64_t address);
/* Brings them to the final state. */
void segments_finish(struct device_replay *device);

#endif
