/* What holds a device's tensors, as a search of the job's objects found. */
#ifndef TRACKER_RENDER_SECTIONS_HOLDERS_H
#define TRACKER_RENDER_SECTIONS_HOLDERS_H

#include "tracker/render/sections/section.h"

/* A title and a table. Nothing if there was no search. */
void holders_write(struct printer *printer, const struct report *report,
                   const struct report_device *device);
/* Those of all devices in one list, each with its device. */
void holders_write_all_json(struct json *json, const struct report *report);

#endif
