/* The findings, as text and as JSON. */
#ifndef TRACKER_RENDER_FINDINGS_H
#define TRACKER_RENDER_FINDINGS_H

#include "tracker/analysis/report.h"
#include "tracker/base/json.h"
#include "tracker/render/printer.h"

/* The largest few of each kind. */
void findings_write_text(struct printer *printer, const struct report *report);
/* Only those of running out of memory, under a heading of their own. */
void findings_write_alert(struct printer *printer, const struct report *report);
void findings_write_json(struct json *json, const struct report *report);

#endif
