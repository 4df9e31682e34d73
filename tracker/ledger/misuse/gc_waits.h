/* Sums, by site, the tensors that waited for a garbage collector. */
#ifndef TRACKER_LEDGER_MISUSE_GC_WAITS_H
#define TRACKER_LEDGER_MISUSE_GC_WAITS_H

#include "tracker/ledger/books/books.h"

/* For a free with FLAG_COLLECTED, before it is applied. */
void gc_waits_add(struct ledger *ledger, const struct event *event);

#endif
