/* Follows each account's highs and troughs, and counts the rounds of the job between them. */
#ifndef TRACKER_LEDGER_TOTALS_STRETCHES_H
#define TRACKER_LEDGER_TOTALS_STRETCHES_H

#include "tracker/events/marks.h"
#include "tracker/ledger/books/books.h"

void stretches_pass_high(struct ledger *ledger, uint32_t id, uint64_t size);
void stretches_pass_floor(struct ledger *ledger, uint32_t id);
void stretches_count_launches(struct ledger *ledger, const struct event *event);
/* A refusal at a site that has had no block shows that the job had left its loop. */
void stretches_note_refusal(struct ledger *ledger, const struct event *event);
/* A job that has let go of much of a pile, and then fails, was not piling up. */
void stretches_forget_thinned(struct ledger *ledger, uint8_t device);

static inline void stretches_note_alloc(struct ledger *ledger, uint32_t id, uint64_t size)
{
    struct account *account = &ledger->accounts.items[id];
    struct growth *growth = &ledger->growth;
    uint8_t marks = ledger->phases.marks, phase = marks & (MARK_HINT | MARK_BACKWARD);

    growth->work++;
    growth->devices[account->key.device].work++;
    growth->progress.in_layers += phase == HINT_FORWARD;
    growth->progress.in_script += marks && phase == HINT_NONE;
    growth->built += phase == HINT_MODEL_SETUP;
    if (phase == HINT_FORWARD && account->marks.in_script != growth->progress.in_script) {
        account->marks.in_script = growth->progress.in_script;
        account->marks.low = account->now.bytes[ALLOCATED] - size;
        account->marks.low_blocks = account->now.blocks - 1;
    }
    if (account->now.bytes[ALLOCATED] > account->marks.high ||
        account->now.blocks > account->marks.high_blocks)
        stretches_pass_high(ledger, id, size);
}

static inline void stretches_note_free(struct ledger *ledger, uint32_t id)
{
    struct account *account = &ledger->accounts.items[id];
    uint64_t bytes = account->now.bytes[ALLOCATED];

    ledger->growth.frees++;
    if (bytes >= account->marks.low)
        return;
    account->marks.low = bytes;
    account->marks.low_blocks = account->now.blocks;
    if (bytes < account->marks.floor)
        stretches_pass_floor(ledger, id);
}

#endif
