/* The lines that open a report, a device and a table. */
#ifndef TRACKER_RENDER_HEADINGS_H
#define TRACKER_RENDER_HEADINGS_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

/* The process, and the failure that ended it. */
void heading_write_report(struct printer *printer, const struct report *report);
/* `with_in_use` is for when no timeline follows to give that peak. */
void heading_write_device(struct printer *printer, const struct report *report,
                          const struct report_device *device, bool with_in_use);
/* It leaves the line open. */
void heading_write_peak(struct printer *printer, const struct report *report,
                        const struct report_device *device);

#endif
