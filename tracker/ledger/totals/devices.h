/* Keeps a device's peaks and timeline.
 *
 * A peak is taken lazily, just before a total next falls ("settling"). That makes a run of
 * allocations cheap, and lets a fall that only takes back a rise leave no peak behind. */
#ifndef TRACKER_LEDGER_TOTALS_DEVICES_H
#define TRACKER_LEDGER_TOTALS_DEVICES_H

#include "tracker/ledger/books/books.h"

/* NULL when there is no memory. */
struct device *device_open(struct ledger *ledger, uint8_t id);

/* Call it before the totals change. */
void device_advance(const struct ledger *ledger, struct device *device, uint64_t time);
/* Takes the peaks that the totals stand at. Call it before they fall. */
void device_settle(const struct ledger *ledger, struct device *device);

/* If set, it is called as a device is settled, so it sees every top that the totals reach and not
 * only the highest. A report settles a copy of the ledger's device. */
extern void (*device_settle_hook)(const struct ledger *ledger, const struct device *device);

/* As of now, or UNKNOWN. The overhead is the last sample's, with the rounding brought up to date.
 */
uint64_t device_rounding(const struct device *device);
uint64_t device_overhead(const struct device *device);
/* It changes as a context, module or graph comes or goes. UNKNOWN while managed memory is live. */
uint64_t device_epoch(const struct device *device);
/* The overhead that was recorded in an epoch or, if that was too early for a sample, the first. */
uint64_t device_nearest_overhead(const struct device *device, uint64_t epoch, uint64_t recorded,
                                 uint64_t rounding);

void devices_describe(struct ledger *ledger, const struct event *event);
void devices_reset_peak(struct ledger *ledger, const struct event *event);

#endif
