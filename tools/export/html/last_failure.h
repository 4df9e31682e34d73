/* What was live at the failure that ended the job. */
#ifndef TOOLS_EXPORT_HTML_LAST_FAILURE_H
#define TOOLS_EXPORT_HTML_LAST_FAILURE_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

/* As the moment NOW. NULL unless it was on this device, and that held anything. */
const struct report_device *last_failure_view(const struct report *report,
                                              const struct report_device *device);
/* After how many events that view was taken. The ledger is the report's own. */
uint64_t last_failure_position(struct report *report, const struct ledger *ledger);

#endif
