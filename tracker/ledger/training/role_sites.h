/* Sums a device's tensors by role and site. Both replace the rows, and fail for want of memory. */
#ifndef TRACKER_LEDGER_TRAINING_ROLE_SITES_H
#define TRACKER_LEDGER_TRAINING_ROLE_SITES_H

#include "tracker/ledger/books/books.h"
#include "tracker/ledger/books/role_sites.h"

bool role_sites_now(struct role_sites *sites, const struct ledger *ledger, uint8_t id);
/* `device` is a settled copy of the ledger's. */
bool role_sites_at_peak(struct role_sites *sites, const struct ledger *ledger,
                        const struct device *device, uint8_t id);

typedef uint32_t holder_finder(const struct ledger *ledger, const struct block *tensor);
bool role_sites_by_holder(struct role_sites *sites, const struct ledger *ledger, uint8_t id,
                          uint64_t born_before, holder_finder *holder_of);

#endif
