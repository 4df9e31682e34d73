/* The page's second reading of a trace, which stops the replay at each device's planned moments. */
#ifndef TOOLS_EXPORT_HTML_SECOND_PASS_H
#define TOOLS_EXPORT_HTML_SECOND_PASS_H

#include "tools/export/html/series.h"

/* Writes each device's series into its text. False if the trace is no longer what was surveyed. */
bool html_add_moments(struct buffer *texts, struct html_reading *reading, size_t room);

#endif
