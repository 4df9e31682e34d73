/* What the page says in the text report's own words. A line is {"title", "text"}, where the title
 * is a first word that the text has in colour, or null. */
#ifndef TOOLS_EXPORT_HTML_WORDING_H
#define TOOLS_EXPORT_HTML_WORDING_H

#include "tracker/analysis/report.h"
#include "tracker/base/json.h"

/* A process's keys: "heading", or null unless a failure ended it, and the lines of "verdict". */
void wording_write_verdict(struct json *json, const struct report *report);
/* A device's keys: the lines of "mentions" and of "budget", and "remedy". */
void wording_write_mentions(struct json *json, const struct report *report,
                            const struct report_device *device);

#endif
