/* Copies a device's accounts, owners and tensors out of the ledger. */
#ifndef TRACKER_ANALYSIS_VIEWS_ACCOUNTS_H
#define TRACKER_ANALYSIS_VIEWS_ACCOUNTS_H

#include "tracker/analysis/views/report_device.h"
#include "tracker/ledger/books/books.h"

/* With no holdings yet. */
struct report_account describe_account(const struct ledger *ledger, const struct account *account);
/* `device` is a settled copy of the ledger's. False when there is no memory. */
bool accounts_copy(struct report_device *row, const struct ledger *ledger,
                   const struct device *device, uint8_t id);

#endif
