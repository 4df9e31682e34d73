/* A device's tensors in the words of training, as tracker/ledger/ infers them. */
#ifndef TRACKER_ANALYSIS_TOPICS_ROLES_H
#define TRACKER_ANALYSIS_TOPICS_ROLES_H

#include <stdbool.h>

#include "tracker/ledger/lifetimes.h"

struct printer;
struct report_device;

/* Bytes by role. What they leave of the tensors' total is unknown. */
struct role_sums {
    uint64_t bytes[ROLES];
};

struct roles_books {
    struct role_sums at_failure;
};

struct roles_view {
    struct role_sums now, at_peak;
    bool recomputes;
};

extern const char *const role_names[ROLES];

/* Unknown until the job is seen to train, whatever a lifetime suggests. */
enum role roles_of_live(const struct ledger *ledger, const struct block *tensor);
enum role roles_of_gone(const struct ledger *ledger, enum role role);

static inline uint8_t roles_tensor_gone(struct ledger *ledger, const struct block *tensor)
{
    return (uint8_t)lifetimes_end(ledger, tensor);
}

void roles_note_failure(struct ledger *ledger, uint8_t device);
/* With the unknown part filled in. The moment is now, or the peak of allocated. */
struct role_sums roles_at(const struct report_device *device, unsigned moment);
void roles_write_split(struct printer *printer, const struct report_device *device,
                       unsigned moment);
void roles_write_remedy(struct printer *printer, const struct report_device *device,
                        unsigned moment);

#endif
