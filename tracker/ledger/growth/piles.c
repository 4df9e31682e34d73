#include "tracker/ledger/growth/piles.h"

struct piles piles_at_failure(const struct ledger *ledger, uint8_t device)
{
    (void)ledger;
    (void)device;
    return (struct piles){0};
}
