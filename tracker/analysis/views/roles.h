/* A device's tensors in the words of training. */
#ifndef TRACKER_ANALYSIS_VIEWS_ROLES_H
#define TRACKER_ANALYSIS_VIEWS_ROLES_H

#include "tracker/ledger/books/training.h"

struct report_device;

struct roles_view {
    struct role_sums now, at_peak;
    bool recomputes;
};

extern const char *const role_names[ROLES];
/* With the unknown part filled in. The moment is now, or the peak of allocated. */
struct role_sums roles_at(const struct report_device *device, unsigned moment);

#endif
