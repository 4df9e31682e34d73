#include "tracker/ledger/totals/growth.h"

static struct growth_watch *watch_of(struct ledger *ledger, uint32_t id)
{
    struct growth_marks *marks = &ledger->accounts.items[id].marks;

    if (!marks->watch) {
        if (!vector_push(&ledger->growth.watches, (struct growth_watch){.account = id}))
            return NULL;
        marks->watch = (uint32_t)ledger->growth.watches.count;
    }
    return &ledger->growth.watches.items[marks->watch - 1];
}

void growth_pass_high(struct ledger *ledger, uint32_t id, uint64_t size)
{
    struct account *account = &ledger->accounts.items[id];
    struct growth *growth = &ledger->growth;
    struct high_point point = {
        .bytes = account->now.bytes[ALLOCATED],
        .blocks = account->now.blocks,
        .newest = size,
        .reserved = ledger->devices[account->key.device]->gauges[RESERVED].current,
        .time = ledger->time,
        .step = ledger->steps,
        .work = growth->work,
    };
    struct growth_watch *watch;
    struct stretch *stretch;

    account->marks.high = point.bytes;
    if (!account->marks.earliest)
        account->marks.earliest = growth->work;
    if (point.blocks == 1) {
        growth->larger_temporaries += account->allocations > 1;
        return;
    }
    if (!(watch = watch_of(ledger, id)))
        return;
    stretch = &watch->current;
    if (!stretch->rounds) {
        /* A stretch is noticed at its second block. */
        *stretch = (struct stretch){
            .first = point, .base = point.blocks == 2 ? 0 : point.bytes - size, .rounds = 1};
        watch->larger_temporaries = growth->larger_temporaries;
    } else {
        bool is_new_step = point.step != stretch->last.step;

        if (is_new_step)
            stretch->latest = (struct step_high){point.bytes, point.step};
        if (!stretch->steps)
            stretch->second = stretch->latest;
        stretch->steps += is_new_step;
        stretch->rounds += is_new_step || growth->frees != watch->frees;
    }
    stretch->last = point;
    stretch->halved = 0;
    stretch->larger_temporaries = growth->larger_temporaries - watch->larger_temporaries;
    watch->frees = growth->frees;
    account->marks.floor = point.bytes / 2;
}

void growth_pass_floor(struct ledger *ledger, uint32_t id)
{
    struct account *account = &ledger->accounts.items[id];
    struct growth_watch *watch = &ledger->growth.watches.items[account->marks.watch - 1];
    struct stretch *stretch = &watch->current;

    if (!stretch->halved)
        stretch->halved = ledger->growth.work;
    account->marks.floor = stretch->last.bytes / 8 + 1;
    if (account->now.bytes[ALLOCATED] >= account->marks.floor)
        return;
    account->marks.floor = 0;
    stretch->finished = ledger->growth.work;
    if (stretch->rounds >= LONG_STRETCH) {
        watch->repeats = watch->past.rounds;
        /* One more climb is followed, to see whether this is just what the site does. */
        if (!watch->repeats)
            account->marks.high = 0;
        if (stretch->last.bytes > watch->past.last.bytes)
            watch->past = *stretch;
    }
    stretch->rounds = 0;
}
