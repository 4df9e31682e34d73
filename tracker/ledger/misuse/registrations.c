#include "tracker/ledger/misuse/registrations.h"

#include "tracker/ledger/store/store.h"

static uint32_t stack_of(const struct ledger *ledger, const struct block *block)
{
    return ledger->accounts.items[block->account].key.stack;
}

static struct leftovers *leftovers_of(struct ledger *ledger, const struct block *block)
{
    struct registrations *registrations = &ledger->registrations;
    struct leftovers fresh = {
        .stack = stack_of(ledger, block), .device = block->device, .reason = block->leftover};

    if (block->leftover == NOT_LEFTOVER)
        return NULL;
    vector_each (known, &registrations->leftovers) {
        if (known->stack == fresh.stack && known->device == fresh.device &&
            known->reason == fresh.reason)
            return known;
    }
    if (vector_push(&registrations->leftovers, fresh))
        return &registrations->leftovers.items[registrations->leftovers.count - 1];
    ledger->detail_lost = true;
    return NULL;
}

static void clear_leftover(struct ledger *ledger, struct block *block, bool is_forgiven)
{
    struct leftovers *leftovers = leftovers_of(ledger, block);

    block->leftover = NOT_LEFTOVER;
    if (!leftovers)
        return;
    leftovers->live_bytes -= block->size;
    leftovers->live_blocks--;
    leftovers->bytes -= is_forgiven ? block->size : 0;
    leftovers->blocks -= is_forgiven;
}

static bool has_open_registration(const struct registrations *registrations, uint32_t id)
{
    vector_each (registration, &registrations->open) {
        if (registration->block == id)
            return true;
    }
    return false;
}

/* A block may be registered with several targets at once. */
static void mark_leftover(struct ledger *ledger, uint32_t id, enum leftover_reason reason)
{
    struct block *block = block_at(ledger, id);
    struct leftovers *leftovers;

    if (has_open_registration(&ledger->registrations, id))
        return;
    clear_leftover(ledger, block, true);
    block->leftover = reason;
    if (!(leftovers = leftovers_of(ledger, block))) {
        block->leftover = NOT_LEFTOVER;
        return;
    }
    leftovers->bytes += block->size;
    leftovers->blocks++;
    leftovers->live_bytes += block->size;
    leftovers->live_blocks++;
}

static bool is_targets(const struct registration *registration, const struct event *event)
{
    return registration->target == event->target && registration->space == event->space;
}

static void close_registrations(struct ledger *ledger, const struct event *event)
{
    struct registrations *registrations = &ledger->registrations;

    for (size_t at = registrations->open.count; at--;) {
        struct registration registration = registrations->open.items[at];

        /* A destroyed target's name may have gone to a new one while the call ran. */
        if (!is_targets(&registration, event) || registration.born + event->lag >= ledger->events)
            continue;
        registrations->open.items[at] = registrations->open.items[--registrations->open.count];
        mark_leftover(ledger, registration.block,
                      registration.is_repeated ? LEFTOVER_AFTER_REPEAT : LEFTOVER_AFTER_END);
    }
}

static void note_offer(struct registrations *registrations, const struct event *event, uint32_t id)
{
    vector_each (registration, &registrations->open)
        registration->is_repeated |= is_targets(registration, event) && registration->block != id;
}

static void open_registration(struct ledger *ledger, const struct event *event, uint32_t id)
{
    clear_leftover(ledger, block_at(ledger, id), true);
    ledger->detail_lost |= !vector_push(
        &ledger->registrations.open,
        (struct registration){.target = event->target,
                              .born = ledger->events,
                              .block = id,
                              .space = event->space,
                              .is_registered = event->registration_step == REGISTRATION_GRANTED});
}

void registrations_apply(struct ledger *ledger, const struct event *event)
{
    uint32_t id = store_find(ledger, event->space, event->address, 0);

    if (event->registration_step == REGISTRATION_GRANTED ||
        event->registration_step == REGISTRATION_REFUSED)
        note_offer(&ledger->registrations, event, id);
    if (event->registration_step == REGISTRATION_GRANTED ||
        event->registration_step == REGISTRATION_ENDED)
        close_registrations(ledger, event);
    /* An allocator's segment only starts where the registered buffer does. */
    if (!id || event->registration_step >= REGISTRATION_ENDED ||
        block_at(ledger, id)->state & BLOCK_SEGMENT)
        return;
    block_at(ledger, id)->state |= BLOCK_IN_REGISTRATION;
    if (event->registration_step == REGISTRATION_GRANTED ||
        event->registration_step == REGISTRATION_JOINED)
        open_registration(ledger, event, id);
    else
        mark_leftover(ledger, id, LEFTOVER_HALF_WAY);
}

static void add_early_free(struct ledger *ledger, const struct block *block, uint32_t stack)
{
    vector_each (known, &ledger->registrations.early_frees) {
        if (known->freed_by == stack && known->device == block->device) {
            known->count++;
            return;
        }
    }
    ledger->detail_lost |=
        !vector_push(&ledger->registrations.early_frees,
                     (struct early_free){block->address, block->size, 1, stack_of(ledger, block),
                                         stack, block->device});
}

void registrations_note_free(struct ledger *ledger, uint32_t id, uint32_t stack)
{
    vector_each (registration, &ledger->registrations.open) {
        if (registration->block == id && registration->is_registered) {
            add_early_free(ledger, block_at(ledger, id), stack);
            break;
        }
    }
    registrations_drop_block(ledger, id, true);
}

void registrations_drop_block(struct ledger *ledger, uint32_t id, bool was_freed)
{
    struct registrations *registrations = &ledger->registrations;

    for (size_t at = registrations->open.count; at--;) {
        if (registrations->open.items[at].block == id)
            registrations->open.items[at] = registrations->open.items[--registrations->open.count];
    }
    clear_leftover(ledger, block_at(ledger, id), was_freed);
    block_at(ledger, id)->state &= (uint16_t)~BLOCK_IN_REGISTRATION;
}

void registrations_free(struct registrations *registrations)
{
    vector_free(&registrations->open);
    vector_free(&registrations->leftovers);
    vector_free(&registrations->early_frees);
}
