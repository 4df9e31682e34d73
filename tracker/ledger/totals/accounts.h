/* Opens accounts, and says what one held at a peak. */
#ifndef TRACKER_LEDGER_TOTALS_ACCOUNTS_H
#define TRACKER_LEDGER_TOTALS_ACCOUNTS_H

#include "tracker/ledger/books/books.h"

/* 0 when there is no memory. With too many accounts, new ones lose their scope and their stack. */
uint32_t account_open(struct ledger *ledger, struct account_key key);
/* Takes the peaks of the account's device and owner. Call it before a fall. */
void account_settle(struct ledger *ledger, uint32_t id);
void owner_settle(struct ledger *ledger, uint32_t account);
struct holding account_holding(const struct ledger *ledger, const struct account *account,
                               enum moment moment);

#endif
