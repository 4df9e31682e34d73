/* The last kernel launches, with the buffers that each was given. */
#ifndef TRACKER_RENDER_SECTIONS_LAUNCHES_H
#define TRACKER_RENDER_SECTIONS_LAUNCHES_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

/* Apart from the other sections, since it takes none of the screen's lines. */
void launches_write_text(struct printer *printer, const struct report *report);

#endif
