/* A server's budget. */
#ifndef TRACKER_RENDER_SECTIONS_BUDGET_H
#define TRACKER_RENDER_SECTIONS_BUDGET_H

#include "tracker/render/sections/section.h"

/* For a device that has one. On one screen it takes the place of the device's table. */
void budget_write(struct printer *printer, const struct report *report,
                  const struct report_device *device);
/* Its name in JSON. */
const char *budget_part_key(enum budget_part part);

#endif
