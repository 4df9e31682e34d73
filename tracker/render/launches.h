/* Renders a report's flight record. */
#ifndef TRACKER_RENDER_LAUNCHES_H
#define TRACKER_RENDER_LAUNCHES_H

#include "tracker/base/json.h"
#include "tracker/render/printer.h"

void launches_write_json(struct json *json, const struct report *report);
/* The last few, for the text report. */
void launches_write_text(struct printer *printer, const struct report *report);
/* The last step, in the layout of MindSpore's address list. */
void launches_write_addresses(struct buffer *out, const struct report *report);

#endif
