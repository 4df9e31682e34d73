/* Fills and frees all the views of a device. */
#ifndef TRACKER_ANALYSIS_VIEWS_VIEWS_H
#define TRACKER_ANALYSIS_VIEWS_VIEWS_H

#include "tracker/analysis/views/report_device.h"

struct device;
struct ledger;

/* `device` is a settled copy of the ledger's. False when there is no memory. */
bool views_copy(struct report_device *row, const struct ledger *ledger, const struct device *device,
                uint8_t id);
void views_free(struct report_device *row);

#endif
