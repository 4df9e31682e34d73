#include "tracker/ledger/totals/stretches.h"

/* In nanoseconds: a program that only allocates is quicker than this. */
#define SHORTEST_PAUSE UINT64_C(1000000)
#define LONG_LOADING UINT64_C(60000000000)
enum {
    LEAST_SUSPECT = 1 << 20, /* bytes */
    LEAST_SUSPECT_WITHOUT_MODEL = 64 << 20,
    NOTABLE_PART = 32,
    TINY = 64,       /* times smaller than the largest */
    LONG_ABSENCE = 8 /* rounds, each of at least so much work */
};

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

static bool is_in_layer(uint8_t marks)
{
    enum hint hint = marks & MARK_HINT;

    return hint == HINT_FORWARD || hint == HINT_KV_CACHE || hint == HINT_WORKSPACE;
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
        if (now->in_layers == then->in_layers)
            return SAME_ROUND;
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

/* Weaker rounds are only parts of stronger ones, unless those have long stopped coming. */
static bool is_whole_round(const struct stretch *stretch, enum round round, uint64_t work)
{
    uint64_t latest = stretch->latest.point.work;

    return round >= stretch->kind ||
           work - latest >
               LONG_ABSENCE * ((latest - stretch->opened) / stretch->rounds + LONG_ABSENCE);
}

static void count_round(struct growth_watch *watch, enum round round, struct trough trough,
                        const struct progress *now)
{
    struct stretch *stretch = &watch->current;

    if (round != stretch->kind)
        stretch->rounds = stretch->larger_rounds = stretch->graph_rounds = 0;
    stretch->kind = round;
    if (!stretch->rounds++) {
        stretch->first = trough;
        stretch->second_step = stretch->latest_step = (struct step_trough){0};
    } else if (trough.point.step != stretch->latest.point.step) {
        stretch->latest_step = (struct step_trough){trough.bytes, trough.point.step};
        if (!stretch->second_step.bytes || stretch->second_step.step >= trough.point.step)
            stretch->second_step = stretch->latest_step;
    }
    stretch->larger_rounds += now->larger_temporaries != watch->progress.larger_temporaries;
    stretch->graph_rounds +=
        now->passes != watch->progress.passes || now->graphs_freed != watch->progress.graphs_freed;
    stretch->latest = trough;
}

/* An input is no part of a graph, but a large graph that is being added to most likely holds it.
 */
static bool goes_with_graph(const struct ledger *ledger, const struct account *account,
                            const struct stretch *stretch)
{
    const struct graph_period *period = &ledger->graphs[account->key.device].period;

    return ledger->phases.marks & MARK_IN_GRAPH ||
           (2 * period->live.bytes > account->now.bytes[ALLOCATED] &&
            period->top.last_work > stretch->top.point.work);
}

/* A search cannot wait to see whether a rise stops. With no model at work, a job that reads or
 * copies tensors is most likely loading. */
static bool is_worth_a_search(const struct ledger *ledger, uint32_t id,
                              const struct stretch *stretch)
{
    const struct habits *habits = habits_of(ledger, id);
    uint64_t bytes = stretch->latest.bytes;

    if (stretch->rounds < LEAST_ROUNDS || bytes < SEARCH_AGAIN_AT * stretch->searched ||
        bytes < LEAST_SUSPECT || bytes <= stretch->suspected + stretch->suspected / NOTABLE_PART)
        return false;
    if (stretch->kind == BUSY_ROUND)
        return true;
    if (habits->is_loaded || (ledger->phases.marks & MARK_HINT) == HINT_MODEL_SETUP)
        return false;
    return bytes >= LEAST_SUSPECT_WITHOUT_MODEL &&
           (!habits->is_copied || ledger->time - stretch->first.point.time >= LONG_LOADING);
}

void stretches_pass_high(struct ledger *ledger, uint32_t id, uint64_t size)
{
    struct account *account = &ledger->accounts.items[id];
    struct growth_marks *marks = &account->marks;
    const struct gauge *gauges = ledger->devices[account->key.device]->gauges;
    struct point point = point_of(ledger, account);
    struct trough trough = {marks->low, marks->low_blocks, point};
    struct progress now = progress_of(ledger);
    struct growth_watch *watch;
    struct stretch *stretch;
    enum round round;

    marks->high = marks->low = account->now.bytes[ALLOCATED];
    marks->high_blocks = marks->low_blocks = account->now.blocks;
    marks->floor = marks->high / 2 + 1;
    marks->is_computed |=
        account->key.stack &&
        account->key.stack == ledger->growth.devices[account->key.device].computing;
    if (account->allocations == 1)
        ledger->growth.devices[account->key.device].new_site = point.work;
    /* Most sites never hold two blocks, and get no watch. */
    if (account->now.blocks == 1) {
        marks->runs = runs_of(&now);
        return;
    }
    if (!(watch = watch_of(ledger, id)))
        return;
    stretch = &watch->current;
    if (!stretch->is_open) {
        if (stretch->top.blocks > watch->earlier_blocks)
            watch->earlier_blocks = stretch->top.blocks;
        *stretch = (struct stretch){.latest = trough,
                                    .opened = point.work,
                                    .is_open = true,
                                    .is_in_layer = is_in_layer(ledger->phases.marks)};
        watch->progress = now;
        if (account->allocations == 2 && trough.bytes && marks->runs != runs_of(&now) &&
            !stretch->is_in_layer)
            count_round(watch, BUSY_ROUND, trough, &now);
    } else if ((round = round_since(ledger, account, watch, &now)) &&
               is_whole_round(stretch, round, point.work)) {
        stretch->has_temporaries |= trough.bytes < stretch->top.bytes;
        if (trough.bytes > stretch->latest.bytes)
            count_round(watch, round, trough, &now);
        watch->progress = now;
    }
    if (is_worth_a_search(ledger, id, stretch)) {
        stretch->suspected = stretch->latest.bytes;
        ledger->growth.suspicions++;
    }
    if (stretch->rounds && !watch->peak_before)
        watch->peak_before = gauges[ALLOCATED].peak;
    stretch->highs++;
    stretch->highs_in_graph += goes_with_graph(ledger, account, stretch);
    /* A function's loss comes with its large results, and is no bias. */
    stretch->tiny_highs += !marks->is_computed && size < stretch->largest / TINY;
    stretch->largest = size > stretch->largest ? size : stretch->largest;
    stretch->top = (struct trough){marks->high, account->now.blocks, point};
    stretch->reserved = gauges[RESERVED].current;
    stretch->allocated = gauges[ALLOCATED].current;
}

void stretches_pass_floor(struct ledger *ledger, uint32_t id)
{
    struct account *account = &ledger->accounts.items[id];
    struct growth_marks *marks = &account->marks;
    struct growth_watch *watch =
        marks->watch ? &ledger->growth.watches.items[marks->watch - 1] : NULL;
    struct stretch *stretch = watch && watch->current.is_open ? &watch->current : NULL;
    uint64_t top = stretch ? stretch->top.bytes : marks->high;

    /* The high goes back to the lower of the last two tops. So one spike hides no later rise, and a
     * steady loop soon makes no more calls. */
    if (marks->floor > top / 2) {
        ledger->growth.progress.larger_temporaries += marks->last_top && top > marks->last_top &&
                                                      account->now.blocks <= 1 &&
                                                      (!stretch || stretch->rounds < 2);
        marks->high = top < marks->last_top ? top : marks->last_top;
        marks->last_top = top;
    }
    marks->floor = 0;
    if (!stretch)
        return;
    if (account->now.bytes[ALLOCATED] > stretch->latest.bytes / 2) {
        marks->floor = stretch->latest.bytes / 2 + 1;
        return;
    }
    stretch->is_open = false;
    stretch->ended = point_of(ledger, account);
    if (stretch->rounds > 1 && stretch->latest.bytes > watch->past.latest.bytes)
        watch->past = *stretch;
}

void stretches_count_launches(struct ledger *ledger, const struct event *event)
{
    const struct device *device = ledger->devices[event->device];

    if (event->stack)
        ledger->growth.devices[event->device].computing = event->stack;
    /* Tensors show the job's work already, and more evenly. */
    else if (!device || device->has_tensors || ledger->growth.progress.in_script)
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
    pace->refused_site = pace->work + 1;
}

void stretches_forget_thinned(struct ledger *ledger, uint8_t device)
{
    vector_each (watch, &ledger->growth.watches) {
        const struct account *account = &ledger->accounts.items[watch->account];

        if (account->key.device == device && watch->current.is_open &&
            account->now.blocks < watch->current.latest.blocks / 4 * 3)
            watch->current = (struct stretch){0};
    }
}
