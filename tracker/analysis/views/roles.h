/* A device's tensors in the words of training. */
#ifndef TRACKER_ANALYSIS_VIEWS_ROLES_H
#define TRACKER_ANALYSIS_VIEWS_ROLES_H

#include "tracker/ledger/books/training.h"

struct report_device;

struct roles_view {
    struct role_sums now, at_peak;
    uint32_t gone; /* a bit for each known role of a tensor that was freed */
    bool recomputes;
};

extern const char *const role_names[ROLES];
/* For people to read. */
const char *role_in_words(enum role role);
/* With the unknown part filled in. The moment is now, or the peak of allocated. */
struct role_sums roles_at(const struct report_device *device, unsigned moment);
/* The most that a role ever held, or UNKNOWN. Only a server's budget follows that. */
uint64_t roles_peak(const struct report_device *device, enum role role);
bool roles_was_held(const struct report_device *device, enum role role);

#endif
