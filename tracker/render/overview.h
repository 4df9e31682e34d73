/* A device's one table, as text. */
#ifndef TRACKER_RENDER_OVERVIEW_H
#define TRACKER_RENDER_OVERVIEW_H

#include "tracker/analysis/overview.h"
#include "tracker/render/printer.h"

/* The overview is of that device and moment. */
void overview_write(struct printer *printer, const struct overview *overview,
                    const struct report_device *device, enum moment moment);

#endif
