/* Why the job ran out of memory, and what to change. */
#ifndef TRACKER_RENDER_VERDICT_H
#define TRACKER_RENDER_VERDICT_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

/* The failure that the job never got past, or NULL. */
const struct finding *verdict_of(const struct report *report);
/* Its "Cause" and "Fix", and one line for the failures that the job got past. Either may be absent.
 */
void verdict_write(struct printer *printer, const struct report *report);
/* Whether those lines say all that this finding would. */
bool verdict_covers(const struct report *report, const struct finding *finding);
/* The latest failure of one sort of memory, under a heading of its own. */
void verdict_write_alert(struct printer *printer, const struct report *report, bool is_pinned);

#endif
