/* Pools that do not tell what is in them. Their blocks count as allocated, as any block does, but
 * may lie idle, and the report says so. */
#ifndef TRACKER_ANALYSIS_OPAQUE_POOLS_H
#define TRACKER_ANALYSIS_OPAQUE_POOLS_H

#include "tracker/analysis/framework.h"
#include "tracker/analysis/views/report_device.h"

/* NULL unless this owner has a pool. */
const struct framework *opaque_framework_of(const char *owner);
/* Blocks of the vendor's own pools are single arrays, and so are not. */
bool opaque_may_be_pool(const struct report_account *account);
/* What an owner holds that may be such a pool. */
uint64_t opaque_bytes(const struct report_device *device, uint32_t owner, enum moment moment);

#endif
