/* Follows autograd's graphs by the births and deaths of their tensors. A graph is unused if it is
 * freed, or the job ends, before any backward pass. */
#ifndef TRACKER_LEDGER_TOTALS_GRAPHS_H
#define TRACKER_LEDGER_TOTALS_GRAPHS_H

#include "tracker/events/marks.h"
#include "tracker/ledger/books/books.h"

/* For a tensor with marks, once its account has moved. */
void graphs_note_birth(struct ledger *ledger, struct account *account, uint64_t size);
/* For a tensor with MARK_IN_GRAPH. */
void graphs_note_death(struct ledger *ledger, const struct block *tensor);
void graphs_note_failure(struct ledger *ledger, uint8_t device);

/* Each has no bytes if there is none. The first is what piles up now, rather than being the one
 * forward pass that a backward pass may yet follow. */
struct graph_top graphs_piling_up(const struct ledger *ledger, uint8_t device);
struct graph_top graphs_largest_unused(const struct ledger *ledger, uint8_t device,
                                       bool job_has_ended_well);

#endif
