/* Reads a trace into a script for each device. */
#ifndef TOOLS_WHATIF_RECORDING_H
#define TOOLS_WHATIF_RECORDING_H

#include "tools/common/load.h"
#include "tools/whatif/script.h"

struct recording {
    struct loaded loaded;
    const struct ledger *ledger;
    struct sites sites;
    struct device_recording *devices[MAX_DEVICES];

    VECTOR(struct live_tensor) live;      /* by the ledger's id */
    VECTOR(struct live_segment) segments; /* the same */
    struct table segment_ids;
    struct device_recording *last_freed;
};

/* False with the cause in `loaded.error`. Free it either way. */
bool recording_read(struct recording *recording, const char *path);
/* NULL for a device with no tensor of the caching allocator. */
struct script *recording_script(const struct recording *recording, const struct report_device *row);
void recording_free(struct recording *recording);

#endif
