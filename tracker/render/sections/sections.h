/* Writes all the sections: a device's parts, or with NULL for it the whole process's. */
#ifndef TRACKER_RENDER_SECTIONS_SECTIONS_H
#define TRACKER_RENDER_SECTIONS_SECTIONS_H

#include "tracker/analysis/report.h"
#include "tracker/base/json.h"
#include "tracker/render/printer.h"

void sections_write_text(struct printer *printer, const struct report *report,
                         const struct report_device *device);
/* Those of a device's that fit in so many lines. */
void sections_write_within(struct printer *printer, const struct report *report,
                           const struct report_device *device, size_t lines);
void sections_write_json(struct json *json, const struct report *report,
                         const struct report_device *device);

#endif
