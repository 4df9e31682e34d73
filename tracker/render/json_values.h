/* Values that many parts of the JSON report have. */
#ifndef TRACKER_RENDER_JSON_VALUES_H
#define TRACKER_RENDER_JSON_VALUES_H

#include "tracker/base/json.h"
#include "tracker/events/catalog.h"

/* Null for UNKNOWN. */
void json_write_bytes(struct json *json, const char *key, uint64_t bytes);

void json_write_stack(struct json *json, const char *key, const struct catalog *catalog,
                      uint32_t id);

#endif
