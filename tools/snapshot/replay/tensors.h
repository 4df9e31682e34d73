/* What a device has allocated, through its history. */
#ifndef TOOLS_SNAPSHOT_REPLAY_TENSORS_H
#define TOOLS_SNAPSHOT_REPLAY_TENSORS_H

#include "tools/snapshot/replay/device.h"

/* Finds what was there before the history, and emits it. The segments have been started. */
void tensors_start(struct device_replay *device);
/* For the device's next entry. */
void tensors_allocate(struct device_replay *device);
void tensors_free(struct device_replay *device);
/* Bring them to the final state, before and after the segments. */
void tensors_drop_unlisted(struct device_replay *device);
void tensors_add_listed(struct device_replay *device);

#endif
