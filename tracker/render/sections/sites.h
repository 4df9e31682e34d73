/* A device's totals by the stack that allocated them, and its largest tensors. */
#ifndef TRACKER_RENDER_SECTIONS_SITES_H
#define TRACKER_RENDER_SECTIONS_SITES_H

#include "tracker/analysis/shares.h"
#include "tracker/base/json.h"

void sites_write_json(struct json *json, const char *key, const struct catalog *catalog,
                      const struct report_device *device, enum grouping grouping);

#endif
