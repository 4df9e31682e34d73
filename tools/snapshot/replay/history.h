/* Replays one device's history, an entry at a time. */
#ifndef TOOLS_SNAPSHOT_REPLAY_HISTORY_H
#define TOOLS_SNAPSHOT_REPLAY_HISTORY_H

#include "tools/snapshot/replay/device.h"

void history_start(struct device_replay *device);
/* While the device has an `entry`. */
void history_step(struct device_replay *device);
/* The final state has the last word, if the two disagree. */
void history_finish(struct device_replay *device);
void history_discard(struct device_replay *device);

#endif
