/* Notes whom each segment of a framework's cache serves, and what was idle at its largest and at a
 * failure. */
#ifndef TRACKER_LEDGER_CACHE_CACHE_H
#define TRACKER_LEDGER_CACHE_CACHE_H

#include "tracker/ledger/books/books.h"

void cache_place(struct ledger *ledger, const struct event *event);
void cache_books_free(struct cache_books *books);

#endif
