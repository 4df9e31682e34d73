/* The phrases in which findings and tables tell of a holder. The host's own bytes are in them, not
 * yet escaped. */
#ifndef TRACKER_ANALYSIS_HOLDER_WORDS_H
#define TRACKER_ANALYSIS_HOLDER_WORDS_H

#include "tracker/analysis/report.h"

/* "losses (in validate)". False, with nothing written, if it has no path. */
bool holder_write_name(struct buffer *out, const struct report *report,
                       const struct holder_names *holder);
/* "212 tensors of float32[16, 128]" */
void holder_write_tensors(struct buffer *out, const struct report *report,
                          const struct holder_names *holder, uint64_t count);
/* For a pile of graphs or of views, with no full stop; NULL for any other. */
const char *holder_own_remedy(const struct holder_names *holder);
/* " They are also held by cache.", or nothing. */
void holder_write_sharer(struct buffer *out, const struct report *report,
                         const struct holder_names *holder);
/* Whether it is what a notebook's cell showed, and nothing else has it. */
bool holder_is_cell_output(const struct catalog *catalog, const struct holder_names *holder);
/* What to run in the notebook to free such a one, or with `is_alone` false others too. */
void holder_write_line_for_outputs(struct buffer *out, const struct report *report,
                                   const struct holder_names *holder, bool is_alone);

#endif
