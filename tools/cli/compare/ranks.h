/* The report on several processes. */
#ifndef TOOLS_CLI_COMPARE_RANKS_H
#define TOOLS_CLI_COMPARE_RANKS_H

#include "tools/cli/compare/totals.h"

/* The totals are of DETAIL_PEAK. What the table shows is said in words after it, so that it stays
 * on the screen however many ranks there are. */
void ranks_write(struct printer *printer, const struct job_totals *job, struct when when);

#endif
