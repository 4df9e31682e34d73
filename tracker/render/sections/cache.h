/* The idle segments of a framework's cache. */
#ifndef TRACKER_RENDER_SECTIONS_CACHE_H
#define TRACKER_RENDER_SECTIONS_CACHE_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

/* Says nothing unless what was idle would have covered the request. */
void cache_write_failure(struct printer *printer, const struct report *report,
                         const struct report_device *view, uint64_t request);

#endif
