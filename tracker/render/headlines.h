/* The findings, as text. */
#ifndef TRACKER_RENDER_HEADLINES_H
#define TRACKER_RENDER_HEADLINES_H

#include "tracker/render/printer.h"

/* The largest few of each kind. */
void headlines_write(struct printer *printer, const struct report *report);
/* Only those of running out of memory, under a heading of their own. */
void headlines_write_alert(struct printer *printer, const struct report *report);

#endif
