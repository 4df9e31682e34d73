/* Follows the accounts that keep passing their own highs. Which of those are at fault is for
 * tracker/analysis/findings/growth/ to judge. */
#ifndef TRACKER_LEDGER_TOTALS_GROWTH_H
#define TRACKER_LEDGER_TOTALS_GROWTH_H

#include "tracker/ledger/books/books.h"

void growth_pass_high(struct ledger *ledger, uint32_t id, uint64_t size);
void growth_pass_floor(struct ledger *ledger, uint32_t id);

#endif
