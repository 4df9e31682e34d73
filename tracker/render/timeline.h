/* A device's totals over time, as rows of bars. */
#ifndef TRACKER_RENDER_TIMELINE_H
#define TRACKER_RENDER_TIMELINE_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

enum {
    TIMELINE_LINES = 2
};

void timeline_write(struct printer *printer, const struct report *report,
                    const struct report_device *device);
/* Under the bars, the steps that ended there: the first, the last, and others where they fit. */
void timeline_write_steps(struct printer *printer, const struct report *report,
                          const struct timeline *timeline);

#endif
