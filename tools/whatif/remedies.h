/* Tries the usual ways of making a job fit. */
#ifndef TOOLS_WHATIF_REMEDIES_H
#define TOOLS_WHATIF_REMEDIES_H

#include "tools/whatif/scenario.h"

enum {
    MOST_REMEDIES = 6
};

struct remedies {
    struct scenario tried[MOST_REMEDIES]; /* the best first */
    struct omission {
        const char *name, *reason;
    } left_out[MOST_REMEDIES];
    size_t tried_count, left_out_count;
};

void remedies_try(struct remedies *remedies, const struct subject *subject);

#endif
