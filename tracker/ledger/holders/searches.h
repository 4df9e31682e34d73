/* Applies the events of a search of the job's objects. */
#ifndef TRACKER_LEDGER_HOLDERS_SEARCHES_H
#define TRACKER_LEDGER_HOLDERS_SEARCHES_H

#include "tracker/ledger/books/books.h"

void searches_begin(struct ledger *ledger, const struct event *event);
void searches_add_holder(struct ledger *ledger, const struct event *event);
void searches_add_tensor(struct ledger *ledger, const struct event *event);
void searches_end(struct ledger *ledger, const struct event *event);
void searches_free(struct search_books *books);

/* Whether a failure stands that the job has not got past, and that no search has followed. */
bool searches_are_owed_to_failure(const struct ledger *ledger);
/* The same, even if it was refused with nothing changed since the last time. */
bool searches_have_missed_refusal(const struct ledger *ledger);
/* Whether the same place had failed by the time of an earlier search. */
bool searches_would_repeat(const struct ledger *ledger);

#endif
