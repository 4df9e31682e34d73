/* The last step's launches, in the layout of MindSpore's address list. */
#ifndef TRACKER_RENDER_LAUNCH_ADDRESSES_H
#define TRACKER_RENDER_LAUNCH_ADDRESSES_H

#include "tracker/analysis/report.h"

void launches_write_addresses(struct buffer *out, const struct report *report);

#endif
