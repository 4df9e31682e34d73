/* What the exported formats call things. Each adds to `out`. */
#ifndef TOOLS_EXPORT_SHARED_NAMES_H
#define TOOLS_EXPORT_SHARED_NAMES_H

#include "tools/common/load.h"

/* "cuda:0" */
void name_device(struct buffer *out, const struct catalog *catalog,
                 const struct report_device *row);
/* "rank 3, n1, pid 4127" */
void name_process(struct buffer *out, const struct process *process);
/* One line of valid UTF-8, with a stand-in for a name that is missing. */
void name_function(struct buffer *out, const struct catalog *catalog, struct frame frame);

#endif
