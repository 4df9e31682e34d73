/* Pools that do not tell what is in them. Their blocks count as allocated, as any block does, but
 * may lie idle, and the report says so. */
#ifndef TRACKER_RENDER_OPAQUE_H
#define TRACKER_RENDER_OPAQUE_H

#include "tracker/analysis/report.h"

/* The setting that makes this owner ask the vendor for each array; NULL if it has no such pool. */
const char *opaque_switch_of(const char *owner);
/* Blocks of the vendor's own pools are single arrays, and so are not. */
bool opaque_may_be_pool(const struct report_account *account);
void opaque_write_json(struct json *json, const struct report *report,
                       const struct report_device *device);

#endif
