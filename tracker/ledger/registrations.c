#include "tracker/ledger/registrations.h"

#include "tracker/ledger/store.h"

static uint32_t stack_of(const struct ledger *ledger, const struct block *block)
{
    return ledger->accounts.items[block->account].key.stack;
}

static struct strays *strays_of(struct ledger *ledger, const struct block *block)
{
    struct loans *loans = &ledger->loans;
    struct strays fresh = {
        .stack = stack_of(ledger, block), .device = block->device, .reason = block->stray};

    if (block->stray == NOT_STRAY)
        return NULL;
    vector_each (known, &loans->strays) {
        if (known->stack == fresh.stack && known->device == fresh.device &&
            known->reason == fresh.reason)
            return known;
    }
    if (vector_push(&loans->strays, fresh))
        return &loans->strays.items[loans->strays.count - 1];
    ledger->detail_lost = true;
    return NULL;
}

static void clear_stray(struct ledger *ledger, struct block *block, bool is_forgiven)
{
    struct strays *strays = strays_of(ledger, block);

    block->stray = NOT_STRAY;
    if (!strays)
        return;
    strays->live_bytes -= block->size;
    strays->live_blocks--;
    strays->bytes -= is_forgiven ? block->size : 0;
    strays->blocks -= is_forgiven;
}

static bool has_open_loan(const struct loans *loans, uint32_t id)
{
    vector_each (loan, &loans->open) {
        if (loan->block == id)
            return true;
    }
    return false;
}

/* A block may be lent to several borrowers at once. */
static void mark_stray(struct ledger *ledger, uint32_t id, enum stray_reason reason)
{
    struct block *block = block_at(ledger, id);
    struct strays *strays;

    if (has_open_loan(&ledger->loans, id))
        return;
    clear_stray(ledger, block, true);
    block->stray = reason;
    if (!(strays = strays_of(ledger, block))) {
        block->stray = NOT_STRAY;
        return;
    }
    strays->bytes += block->size;
    strays->blocks++;
    strays->live_bytes += block->size;
    strays->live_blocks++;
}

static bool is_borrowers(const struct loan *loan, const struct event *event)
{
    return loan->borrower == event->handle && loan->space == event->space;
}

static void close_loans(struct ledger *ledger, const struct event *event)
{
    struct loans *loans = &ledger->loans;

    for (size_t at = loans->open.count; at--;) {
        struct loan loan = loans->open.items[at];

        /* A destroyed borrower's name may have gone to a new one while the call ran. */
        if (!is_borrowers(&loan, event) || loan.born + event->lag >= ledger->events)
            continue;
        loans->open.items[at] = loans->open.items[--loans->open.count];
        mark_stray(ledger, loan.block, loan.is_repeated ? STRAY_AFTER_REPEAT : STRAY_AFTER_END);
    }
}

static void note_offer(struct loans *loans, const struct event *event, uint32_t id)
{
    vector_each (loan, &loans->open)
        loan->is_repeated |= is_borrowers(loan, event) && loan->block != id;
}

static void open_loan(struct ledger *ledger, const struct event *event, uint32_t id)
{
    clear_stray(ledger, block_at(ledger, id), true);
    ledger->detail_lost |=
        !vector_push(&ledger->loans.open, (struct loan){.borrower = event->handle,
                                                        .born = ledger->events,
                                                        .block = id,
                                                        .space = event->space,
                                                        .is_lent = event->size == LOAN_GRANTED});
}

void loans_apply(struct ledger *ledger, const struct event *event)
{
    uint32_t id = store_find(ledger, event->space, event->address, 0);

    if (event->size == LOAN_GRANTED || event->size == LOAN_REFUSED)
        note_offer(&ledger->loans, event, id);
    if (event->size == LOAN_GRANTED || event->size == LOAN_ENDED)
        close_loans(ledger, event);
    /* An allocator's segment only starts where the lent buffer does. */
    if (!id || event->size >= LOAN_ENDED || block_at(ledger, id)->state & BLOCK_SEGMENT)
        return;
    block_at(ledger, id)->state |= BLOCK_LOANED;
    if (event->size == LOAN_GRANTED || event->size == LOAN_JOINED)
        open_loan(ledger, event, id);
    else
        mark_stray(ledger, id, STRAY_HALF_WAY);
}

static void add_early_free(struct ledger *ledger, const struct block *block, uint32_t stack)
{
    vector_each (known, &ledger->loans.early_frees) {
        if (known->freed_by == stack && known->device == block->device) {
            known->count++;
            return;
        }
    }
    ledger->detail_lost |=
        !vector_push(&ledger->loans.early_frees,
                     (struct early_free){block->address, block->size, 1, stack_of(ledger, block),
                                         stack, block->device});
}

void loans_note_free(struct ledger *ledger, uint32_t id, uint32_t stack)
{
    vector_each (loan, &ledger->loans.open) {
        if (loan->block == id && loan->is_lent) {
            add_early_free(ledger, block_at(ledger, id), stack);
            break;
        }
    }
    loans_drop_block(ledger, id, true);
}

void loans_drop_block(struct ledger *ledger, uint32_t id, bool was_freed)
{
    struct loans *loans = &ledger->loans;

    for (size_t at = loans->open.count; at--;) {
        if (loans->open.items[at].block == id)
            loans->open.items[at] = loans->open.items[--loans->open.count];
    }
    clear_stray(ledger, block_at(ledger, id), was_freed);
    block_at(ledger, id)->state &= (uint16_t)~BLOCK_LOANED;
}

void loans_free(struct loans *loans)
{
    vector_free(&loans->open);
    vector_free(&loans->strays);
    vector_free(&loans->early_frees);
}
