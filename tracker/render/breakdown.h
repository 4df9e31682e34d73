/* What a device held at one moment, as text. */
#ifndef TRACKER_RENDER_BREAKDOWN_H
#define TRACKER_RENDER_BREAKDOWN_H

#include "tracker/analysis/breakdown.h"
#include "tracker/render/printer.h"

void breakdown_write_owners(struct printer *printer, const struct report *report,
                            const struct report_device *device, enum moment moment);
/* The same for NOW, of a device that has only accounts, an overhead and a rounding. */
void breakdown_write_holders(struct printer *printer, const struct report *report,
                             const struct report_device *device);
/* The lines that hold the most, one to a row. */
void breakdown_write_lines(struct printer *printer, const struct report *report,
                           const struct report_device *device, enum moment moment, size_t most);
void breakdown_write_scopes(struct printer *printer, const struct report *report,
                            const struct report_device *device, enum moment moment);
/* The largest of them, in one line. */
void breakdown_mention_scopes(struct printer *printer, const struct report *report,
                              const struct report_device *device, enum moment moment);

/* For other tables: the first row, the remark under an opaque pool, and the last row. */
void breakdown_write_total(struct printer *printer, uint64_t total, const char *label,
                           const struct report_device *device, enum moment moment);
void breakdown_write_setting(struct printer *printer, const struct breakdown_part *part);
void breakdown_write_paused(struct printer *printer, const struct report_device *device,
                            enum moment moment);

#endif
