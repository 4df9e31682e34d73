/* What storage.h says of one view, for all the views of a device. */
#ifndef TRACKER_TRACE_VIEWS_VIEWS_H
#define TRACKER_TRACE_VIEWS_VIEWS_H

#include "tracker/trace/views/storage.h"

void views_wire(struct section *section, struct report_device *device);
void views_visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument);
void views_shrink(struct report_device *device, size_t kept);

#endif
