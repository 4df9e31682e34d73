/* One device's moments on the page: at each, the bands of the timeline and the sites that changed.
 * Where room is short, the smallest sites count as "other lines". */
#ifndef TOOLS_EXPORT_HTML_SERIES_H
#define TOOLS_EXPORT_HTML_SERIES_H

#include "tools/export/html/first_pass.h"
#include "tools/export/html/sites.h"

struct html_reading {
    const char *path;
    struct loaded loaded;
    struct first_pass first_pass;
    struct html_quota quota;
};

#define NOTHING_DUE UINT64_MAX

struct series *series_new(struct html_reading *reading, const struct report_device *device,
                          size_t room);
/* Takes the moments that the ledger has reached, or with none those that need none. Returns the
 * position of the next. */
uint64_t series_take_due(struct series *series, const struct ledger *ledger);
/* Adds the keys "bands", "roles", "moments", "peakMoment" and any "failureMoment" to an open
 * object. */
void series_write(const struct series *series, struct buffer *out);
void series_free(struct series *series);

#endif
