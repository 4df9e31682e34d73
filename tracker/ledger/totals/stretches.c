#include "tracker/ledger/totals/stretches.h"

/* In nanoseconds: a program that only allocates is quicker than this. */
#define SHORTEST_PAUSE UINT64_C(1000000)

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

static struct point point_of(const struct ledger *ledger, const struct account *account)
{
    return (struct point){ledger->time, ledger->steps,
                          ledger->growth.devices[account->key.device].work};
}

static struct progress progress_of(const struct ledger *ledger)
{
    struct progress progress = ledger->growth.progress;

    progress.frees = ledger->growth.frees;
    progress.passes = ledger->phases.passes;
    progress.steps = ledger->step_source == STEPS_MARKED ? ledger->steps : 0;
    return progress;
}

static uint64_t runs_of(const struct progress *progress)
{
    return progress->passes + progress->steps + progress->in_layers;
}

enum round {
    SAME_ROUND,
    IDLE_ROUND,
    LIGHT_ROUND,
    BUSY_ROUND
};

static bool is_in_layer(uint8_t marks)
{
    return (marks & MARK_HINT) == HINT_FORWARD || (marks & MARK_HINT) == HINT_KV_CACHE;
}

/* Every phase of a job is itself a loop, over layers or weights. So a site is in a new round only
 * once the job has left the site's phase, and come back. */
static enum round round_since(const struct ledger *ledger, const struct account *account,
                              const struct growth_watch *watch, const struct progress *now)
{
    const struct progress *then = &watch->progress;
    const struct stretch *stretch = &watch->current;
    uint8_t marks = ledger->phases.marks;
    enum hint hint = marks & MARK_HINT;

    if (now->passes != then->passes || now->steps != then->steps)
        return BUSY_ROUND;
    /* A pool's blocks, or the blocks of all sites together, rise in any first pass. */
    if (marks & MARK_BACKWARD || hint == HINT_OPTIMIZER || !account->key.stack ||
        (account->caller == CALLER_ALLOCATOR && account->key.class == ACCOUNT_BLOCKS))
        return SAME_ROUND;
    if (is_in_layer(marks) || hint == HINT_WEIGHTS) {
        uint64_t work = point_of(ledger, account).work - stretch->latest.point.work;

        if (now->in_script != then->in_script)
            return BUSY_ROUND;
        return work >= growth_model_size(&ledger->growth) ? LIGHT_ROUND : SAME_ROUND;
    }
    if (now->in_layers != then->in_layers)
        return BUSY_ROUND;
    if (hint != HINT_NONE)
        return SAME_ROUND;
    if (now->frees != then->frees || now->launches != then->launches)
        return LIGHT_ROUND;
    return ledger->time - stretch->top.point.time >= SHORTEST_PAUSE ? IDLE_ROUND : SAME_ROUND;
}

static void count_round(struct growth_watch *watch, enum round round, struct trough trough,
                        const struct progress *now)
{
    struct stretch *stretch = &watch->current;

    if (!stretch->rounds++)
        stretch->first = trough;
    stretch->busy_rounds += round == BUSY_ROUND;
    stretch->idle_rounds += round == IDLE_ROUND;
    stretch->larger_rounds += now->larger_temporaries != watch->progress.larger_temporaries;
    stretch->is_in_graph &=
        now->passes == watch->progress.passes && now->graphs_freed == watch->progress.graphs_freed;
    stretch->latest = trough;
}

void stretches_pass_high(struct ledger *ledger, uint32_t id, uint64_t size)
{
    struct account *account = &ledger->accounts.items[id];
    struct growth_marks *marks = &account->marks;
    const struct gauge *gauges = ledger->devices[account->key.device]->gauges;
    struct point point = point_of(ledger, account);
    struct trough trough = {marks->low, marks->low_blocks, point};
    struct progress now = progress_of(ledger);
    bool was_used = marks->high;
    struct growth_watch *watch;
    struct stretch *stretch;
    enum round round = SAME_ROUND;

    marks->high = marks->low = account->now.bytes[ALLOCATED];
    marks->low_blocks = account->now.blocks;
    if (account->allocations == 1)
        ledger->growth.devices[account->key.device].new_site = point.work;
    /* Most sites never hold two blocks, and get no watch. */
    if (account->now.blocks == 1) {
        ledger->growth.progress.larger_temporaries += was_used;
        marks->runs = runs_of(&now);
        return;
    }
    if (!(watch = watch_of(ledger, id)))
        return;
    stretch = &watch->current;
    if (!stretch->is_open) {
        *stretch = (struct stretch){.latest = trough,
                                    .smallest = size,
                                    .is_open = true,
                                    .is_in_layer = is_in_layer(ledger->phases.marks),
                                    .is_in_graph = ledger->phases.marks & MARK_IN_GRAPH};
        watch->progress = now;
        if (account->allocations == 2 && trough.bytes && marks->runs != runs_of(&now) &&
            !stretch->is_in_layer)
            count_round(watch, BUSY_ROUND, trough, &now);
    } else if ((round = round_since(ledger, account, watch, &now))) {
        stretch->has_temporaries |= trough.bytes < stretch->top.bytes;
        if (trough.bytes > stretch->latest.bytes)
            count_round(watch, round, trough, &now);
        watch->progress = now;
    }
    if (stretch->first.point.work == point.work || !stretch->rounds)
        stretch->peak_before = gauges[ALLOCATED].peak;
    stretch->highs++;
    stretch->smallest = size < stretch->smallest ? size : stretch->smallest;
    stretch->largest = size > stretch->largest ? size : stretch->largest;
    stretch->top = (struct trough){marks->high, account->now.blocks, point};
    stretch->reserved = gauges[RESERVED].current;
    marks->floor = marks->high / 2 + 1;
}

void stretches_pass_floor(struct ledger *ledger, uint32_t id)
{
    struct account *account = &ledger->accounts.items[id];
    struct growth_watch *watch = &ledger->growth.watches.items[account->marks.watch - 1];
    struct stretch *stretch = &watch->current;
    uint64_t top = stretch->top.bytes, end = stretch->latest.bytes / 2 + 1;

    /* The high goes back to the lower of the last two tops. So one spike hides no later rise, and a
     * steady loop soon makes no more calls. */
    if (account->marks.floor > top / 2) {
        ledger->growth.progress.larger_temporaries +=
            watch->last_top && top > watch->last_top && account->now.blocks == 0;
        account->marks.high = top < watch->last_top ? top : watch->last_top;
        watch->last_top = top;
    }
    account->marks.floor = end <= top / 2 ? end : top / 2;
    if (account->now.bytes[ALLOCATED] >= end)
        return;
    account->marks.floor = 0;
    stretch->is_open = false;
    stretch->ended = point_of(ledger, account);
    if (stretch->rounds > 1 && stretch->latest.bytes > watch->past.latest.bytes)
        watch->past = *stretch;
}

void stretches_count_launches(struct ledger *ledger, const struct event *event)
{
    const struct device *device = ledger->devices[event->device];

    /* Tensors show the job's work already, and more evenly. */
    if (!device || device->has_tensors || ledger->growth.progress.in_script)
        return;
    ledger->growth.work += event->launches;
    ledger->growth.progress.launches += event->launches;
    ledger->growth.devices[event->device].work += event->launches;
}

void stretches_note_refusal(struct ledger *ledger, const struct event *event)
{
    struct device_pace *pace = &ledger->growth.devices[event->device];

    vector_each (account, &ledger->accounts) {
        if (account->key.stack == event->stack && account->allocations)
            return;
    }
    pace->new_site = pace->work + 1;
}
