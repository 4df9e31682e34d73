/* A device's tensors by role, as text. */
#ifndef TRACKER_RENDER_ROLES_H
#define TRACKER_RENDER_ROLES_H

#include "tracker/analysis/views/report_device.h"
#include "tracker/render/printer.h"

void roles_write_split(struct printer *printer, const struct report_device *device,
                       unsigned moment);

#endif
