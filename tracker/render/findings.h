/* The findings, as text and as JSON. */
#ifndef TRACKER_RENDER_FINDINGS_H
#define TRACKER_RENDER_FINDINGS_H

#include "tracker/analysis/report.h"
#include "tracker/base/json.h"
#include "tracker/render/printer.h"

/* All of them, and what was live at each failure. */
void findings_write_full(struct printer *printer, const struct report *report);
/* Those that the verdict does not cover: the first error of each kind, and the others as they fit.
 * A second of its kind has the lower limit. Returns whether it pointed to the full text for more.
 */
bool findings_write_within(struct printer *printer, const struct report *report, size_t lines,
                           size_t lines_with_repeats);
void findings_write_json(struct json *json, const struct report *report);

#endif
