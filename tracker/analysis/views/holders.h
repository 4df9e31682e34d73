/* What the latest search of the job's objects found. */
#ifndef TRACKER_ANALYSIS_VIEWS_HOLDERS_H
#define TRACKER_ANALYSIS_VIEWS_HOLDERS_H

#include "tracker/ledger/books/holders.h"

struct holders_view {
    struct holders found; /* its reason is SEARCH_NONE if there has been none */
};

#endif
