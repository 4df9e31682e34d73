/* Why the job ran out of memory, and what to change. */
#ifndef TRACKER_RENDER_VERDICT_H
#define TRACKER_RENDER_VERDICT_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

struct verdict_words {
    const char *cause, *fix; /* not yet escaped; the fix may be empty */
    bool is_judged;          /* if not, `cause` only says what happened */
};

/* The failure that the job never got past, or NULL. */
const struct finding *verdict_of(const struct report *report);
/* The last failure of that sort of memory, whatever came of it; or NULL. */
const struct finding *verdict_latest(const struct report *report, bool is_pinned);
/* Its "Cause" and "Fix", and one line for the failures that the job got past. Either may be absent.
 */
void verdict_write(struct printer *printer, const struct report *report);
/* The first two in separate moves, for a caller that does not keep the report. Returns `is_judged`.
 */
bool verdict_put_in_words(struct buffer *cause, struct buffer *fix, const struct report *report,
                          const struct finding *finding);
void verdict_write_words(struct printer *printer, struct verdict_words words);
/* Whether those lines say all that this finding would. */
bool verdict_covers(const struct report *report, const struct finding *finding);
/* The latest failure of one sort of memory, under a heading of its own. A brief one leaves
 * the Cause and Fix to a report that will follow. */
void verdict_write_alert(struct printer *printer, const struct report *report, bool is_pinned,
                         bool is_brief);

#endif
