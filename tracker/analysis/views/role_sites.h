/* Which sites made the tensors of each role. */
#ifndef TRACKER_ANALYSIS_VIEWS_ROLE_SITES_H
#define TRACKER_ANALYSIS_VIEWS_ROLE_SITES_H

#include "tracker/ledger/books/role_sites.h"

struct role_sites_view {
    struct role_sites sites; /* at the peak of allocated or, in a failure's view, at the failure */
};

#endif
