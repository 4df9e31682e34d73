/* A device's totals by kind of memory, by owner and by scope. */
#ifndef TRACKER_RENDER_SECTIONS_SHARES_H
#define TRACKER_RENDER_SECTIONS_SHARES_H

#include "tracker/analysis/shares.h"
#include "tracker/base/json.h"

void shares_write_json(struct json *json, const char *key, const struct catalog *catalog,
                       const struct report_device *device, enum grouping grouping);

#endif
