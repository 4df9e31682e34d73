/* Finds the churn that goes round a framework's allocator. It has the facts of churn. */
#include "tracker/analysis/findings/churn/churn.h"
#include "tracker/ledger/books/books.h"

void bypass_find(struct report *report, const struct ledger *ledger)
{
    churn_find_kind(report, ledger, FINDING_BYPASS);
}
