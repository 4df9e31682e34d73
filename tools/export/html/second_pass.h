/* The page's second pass over a trace, which stops the replay at each device's chosen moments. */
#ifndef TOOLS_EXPORT_HTML_SECOND_PASS_H
#define TOOLS_EXPORT_HTML_SECOND_PASS_H

#include "tools/export/html/series.h"

/* Writes each device's series into its text. False if the trace is no longer what the first pass
 * read. */
bool second_pass_add_moments(struct buffer *texts, struct html_reading *reading, size_t room);

#endif
