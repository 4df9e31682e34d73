/* Checks a snapshot's lists, shares them out among its devices, and finds what holds for them all.
 */
#ifndef TOOLS_SNAPSHOT_REPLAY_INVENTORY_H
#define TOOLS_SNAPSHOT_REPLAY_INVENTORY_H

#include "tools/snapshot/replay/device.h"

enum {
    MOST_DEVICES = MAX_DEVICES - 1
};

struct inventory {
    struct device_replay devices[MOST_DEVICES]; /* one that has no `replay` is unused */
    uint64_t first_time;                        /* as in an entry */
    bool has_expandable;
};

void inventory_take(struct inventory *inventory, struct replay *replay);

#endif
