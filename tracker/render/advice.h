/* What to change in the job, most useful first. */
#ifndef TRACKER_RENDER_ADVICE_H
#define TRACKER_RENDER_ADVICE_H

#include "tracker/analysis/report.h"
#include "tracker/base/json.h"
#include "tracker/render/printer.h"

void advice_write_json(struct json *json, const struct report *report);
/* A line on how to need less, if the device was nearly full and no finding says what to change. */
void advice_write_tip(struct printer *printer, const struct report *report,
                      const struct report_device *device);

#endif
