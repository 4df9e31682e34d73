/* Works out what was wrong with a free that the vendor refused. */
#ifndef TRACKER_LEDGER_MISUSE_BAD_FREES_H
#define TRACKER_LEDGER_MISUSE_BAD_FREES_H

#include "tracker/ledger/books/books.h"

void bad_frees_add(struct ledger *ledger, const struct event *event);

#endif
