/* The few sites that held most of something, as JSON and as lines of code. */
#ifndef TRACKER_RENDER_SECTIONS_HEAVY_SITES_H
#define TRACKER_RENDER_SECTIONS_HEAVY_SITES_H

#include "tracker/analysis/lines.h"
#include "tracker/render/sections/section.h"

void heavy_sites_write_json(struct json *json, const struct report *report,
                            const struct heavy_sites *sites);
/* Free them with lines_free. */
struct lines heavy_sites_lines(const struct report *report, const struct heavy_sites *sites);
/* Its function and place, in the room that is left of the printer's line. */
void heavy_line_write(struct printer *printer, const struct line *line);

#endif
