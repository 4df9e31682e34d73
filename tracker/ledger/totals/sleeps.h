/* Keeps the list of sleeps. What stayed held is recorded lazily, as a peak is. */
#ifndef TRACKER_LEDGER_TOTALS_SLEEPS_H
#define TRACKER_LEDGER_TOTALS_SLEEPS_H

#include "tracker/ledger/books/books.h"

/* Settle the device first, unless allocated is about to rise. */
void sleeps_add_paused(const struct ledger *ledger, struct device *device, uint64_t bytes);
void sleeps_take_paused(const struct ledger *ledger, struct device *device, uint64_t bytes);
/* After reserved fell. */
void sleeps_note_release(struct device *device);
/* Records what is held, if the sleep is at its deepest. Call it before anything but a release or a
 * pause changes that. */
void sleeps_settle(struct ledger *ledger, uint8_t id);

uint64_t sleeps_paused_at_peak(const struct device *device);
/* Records in `sleep` what the device holds now. False when there is no memory. */
bool sleep_record(struct sleep *sleep, const struct ledger *ledger, uint8_t id);
/* Merges all but the `most` largest sites. The sums stay right. */
void sleep_merge_small_sites(struct sleep *sleep, size_t most);
void sleep_list_free(struct sleep_list *list);
void sleeps_books_free(struct sleeps_books *books);

#endif
