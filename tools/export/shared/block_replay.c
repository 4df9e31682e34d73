/* Keeps a shadow of the ledger's blocks, and begins or ends a lifetime where the two differ. Most
 * events change a block that is cheap to find; if the sums then disagree, all are compared. */
#include "tools/export/shared/block_replay.h"

#include "tools/common/fail.h"
#include "tools/common/open_trace.h"
#include "tools/common/progress.h"
#include "tracker/analysis/findings/oom/failures.h"
#include "tracker/ledger/oom/failures.h"
#include "tracker/ledger/store/store.h"

enum {
    MOST_REFUSALS = 1000
};

struct shadow {
    struct block block;      /* as last seen; its state is 0 if it was not live */
    uint32_t open[MEASURES]; /* its lifetimes, plus one */
    uint32_t mapping;        /* of a handle: the one that gives it an address */
    uint64_t address;
};

struct window {
    struct device_history *history;
    bool is_open;
    uint64_t sums[MEASURES];
    uint32_t cache; /* the lifetime of the reserved bytes that are in no block, plus one */
};

struct replay {
    struct history *history;
    struct trace_watcher also;
    const struct ledger *ledger;
    VECTOR(struct shadow) shadows;
    struct window windows[MAX_DEVICES];
    uint64_t next_address;
    uint64_t next_edge; /* no window opens or closes before this position */
    unsigned open_windows;
};

static uint32_t begin(struct replay *replay, struct window *window, struct lifetime lifetime)
{
    lifetime.begin = replay->ledger->events;
    lifetime.begin_time = replay->ledger->time;
    lifetime.end = STILL_LIVE;
    die_unless(vector_push(&window->history->lifetimes, lifetime));
    window->sums[lifetime.layer] += lifetime.size;
    return (uint32_t)window->history->lifetimes.count;
}

static void end(struct replay *replay, struct window *window, uint32_t *open, bool is_void)
{
    struct lifetime *all = window->history->lifetimes.items;

    if (!*open)
        return;
    all[*open - 1].end = replay->ledger->events;
    all[*open - 1].end_time = replay->ledger->time;
    window->sums[all[*open - 1].layer] -= all[*open - 1].size;
    for (uint32_t part = *open; is_void && part; part = all[part - 1].earlier)
        all[part - 1].is_void = true;
    *open = 0;
}

static bool counts_in(const struct block *block, enum measure layer)
{
    unsigned not_there = layer == RESERVED ? BLOCK_INNER : BLOCK_SEGMENT | BLOCK_PAUSED;

    return block->size && block->state & BLOCK_LIVE &&
           !(block->state & (BLOCK_MAPPING | not_there));
}

static void place(struct replay *replay, struct shadow *shadow)
{
    const struct block *block = &shadow->block;
    const struct block *range =
        shadow->mapping ? &replay->shadows.items[shadow->mapping].block : block;

    if (range->state & (BLOCK_RANGE | BLOCK_INNER) && range->address < MADE_UP_ADDRESSES) {
        shadow->address = range->address;
    } else if (shadow->address < MADE_UP_ADDRESSES) {
        shadow->address = replay->next_address;
        replay->next_address += block->size;
    }
}

static void update_lifetimes(struct replay *replay, struct shadow *shadow)
{
    const struct ledger *ledger = replay->ledger;
    const struct block *block = &shadow->block;
    const struct account *account = &ledger->accounts.items[block->account];
    struct window *window = &replay->windows[block->device];
    uint64_t address = shadow->address;

    if (!window->is_open)
        return;
    place(replay, shadow);
    for (enum measure layer = 0; layer < MEASURES; layer++) {
        uint32_t *open = &shadow->open[layer], earlier = *open;

        /* A block that turns out to be a segment was never in use, unless a peak has counted it. */
        if (!counts_in(block, layer)) {
            end(replay, window, open,
                block->state & BLOCK_SEGMENT &&
                    ledger->devices[block->device]->peak_position <= block->born);
        } else if (!*open || address != shadow->address) {
            end(replay, window, open, false);
            *open = begin(replay, window,
                          (struct lifetime){.address = shadow->address,
                                            .size = block->size,
                                            .stack = account->key.stack,
                                            .scope = account->key.scope,
                                            .owner = ledger->owners.items[account->owner].name,
                                            .earlier = earlier,
                                            .layer = (uint8_t)layer});
        }
    }
}

/* Returns the handle that has lost its address by it, or 0. */
static uint32_t forget(struct replay *replay, uint32_t id)
{
    struct shadow *shadow = &replay->shadows.items[id];
    struct block block = shadow->block;
    struct window *window = &replay->windows[block.device];

    for (enum measure layer = 0; window->is_open && layer < MEASURES; layer++)
        end(replay, window, &shadow->open[layer],
            block.state & BLOCK_NEVER_MAPPED &&
                replay->ledger->devices[block.device]->handle_refused);
    *shadow = (struct shadow){0};
    if (!(block.state & BLOCK_MAPPING) || replay->shadows.items[block.link].mapping != id)
        return 0;
    replay->shadows.items[block.link].mapping = 0;
    return block.link;
}

/* Of a mapping, it leaves in `handles` the ones that it may have moved. */
static void compare_one(struct replay *replay, uint32_t id, uint32_t handles[2])
{
    const struct block *block = block_at(replay->ledger, id);
    struct shadow *shadow = &replay->shadows.items[id];

    if (shadow->block.state && (!block->state || block->born != shadow->block.born))
        handles[0] = forget(replay, id);
    if (!block->state)
        return;
    shadow->block = *block;
    if (block->state & BLOCK_MAPPING)
        handles[1] = block->link;
    else
        update_lifetimes(replay, shadow);
}

static void compare(struct replay *replay, uint32_t id)
{
    uint32_t handles[2] = {0}, unused[2];

    if (!id)
        return;
    compare_one(replay, id, handles);
    if (handles[1] && !replay->shadows.items[handles[1]].mapping)
        replay->shadows.items[handles[1]].mapping = id;
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        if (handles[i])
            compare_one(replay, handles[i], unused);
    }
}

static void compare_all(struct replay *replay)
{
    for (uint32_t id = 1; id < replay->ledger->blocks.count; id++)
        compare(replay, id);
}

static void compare_likely(struct replay *replay, const struct event *event)
{
    const struct ledger *ledger = replay->ledger;
    uint32_t tensor = store_find(ledger, event->space, event->address, BLOCK_INNER);

    /* The blocks that have just gone are at the head of the unused ones. */
    for (uint32_t id = ledger->free_block; id; id = block_at(ledger, id)->link) {
        if (!replay->shadows.items[id].block.state)
            break;
        compare(replay, id);
    }
    compare(replay, store_find(ledger, event->space, event->address, 0));
    compare(replay, store_find(ledger, event->space, event->address, BLOCK_MAPPING));
    compare(replay, tensor);
    compare(replay, tensor ? block_at(ledger, tensor)->link : 0);
}

static void balance(struct replay *replay, struct window *window, const struct device *device)
{
    uint64_t reserved = device->gauges[RESERVED].current;

    if (window->sums[ALLOCATED] != device->gauges[ALLOCATED].current)
        compare_all(replay);
    if (window->sums[RESERVED] == reserved)
        return;
    end(replay, window, &window->cache, false);
    if (window->sums[RESERVED] < reserved)
        window->cache = begin(replay, window,
                              (struct lifetime){.address = MADE_UP_ADDRESSES,
                                                .size = reserved - window->sums[RESERVED],
                                                .owner = OWNER_POOL_CACHE,
                                                .layer = RESERVED});
}

/* True if one has opened. */
static bool move_windows(struct replay *replay)
{
    const struct ledger *ledger = replay->ledger;
    bool has_opened = false;

    replay->next_edge = UINT64_MAX;
    replay->open_windows = 0;
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        struct window *window = &replay->windows[id];
        struct device_history *device = window->history;
        bool was_open = window->is_open;
        uint64_t edge;

        if (!device)
            continue;
        window->is_open = device->from <= ledger->events && ledger->events <= device->to;
        if (window->is_open && !was_open) {
            device->from_time = ledger->time;
            has_opened = true;
        }
        replay->open_windows = window->is_open ? (unsigned)id + 1 : replay->open_windows;
        edge = window->is_open ? device->to + 1 : device->from;
        if (edge > ledger->events && edge < replay->next_edge)
            replay->next_edge = edge;
    }
    return has_opened;
}

static void drop_refusals(struct device_history *history, const struct withdrawal *withdrawal)
{
    size_t kept = 0;

    vector_each (refusal, &history->refusals) {
        if (!withdrawal_covers(withdrawal, refusal->failure, refusal->position))
            history->refusals.items[kept++] = *refusal;
    }
    history->refusals.count = kept;
    history->refusal_count -= withdrawal->count;
}

/* Only those that no retry cancels. */
static void note_refusal(struct device_history *history, const struct ledger *ledger,
                         const struct event *event)
{
    const struct device *device = ledger->devices[event->device];
    uint64_t failure = failures_number_of_last_event(ledger), taken;

    if (event->type == EVENT_FAILED && event->flags & FLAG_ROOM)
        history->room = event->total;
    if (!failure)
        return;
    history->refusal_count++;
    if (history->refusals.count >= MOST_REFUSALS)
        return;
    taken = device->gauges[RESERVED].current;
    if (device->usage.current != UNKNOWN && device->usage.current > taken)
        taken = device->usage.current;
    die_unless(vector_push(
        &history->refusals,
        (struct refusal){ledger->events, ledger->time, event->size,
                         device->capacity > taken ? device->capacity - taken : history->room,
                         failure, event->stack}));
}

static void see(void *argument, const struct ledger *ledger, const struct event *event)
{
    struct replay *replay = argument;
    struct window *own = &replay->windows[event->device];
    const struct withdrawal *withdrawals;
    bool has_opened;

    replay->ledger = ledger;
    if (replay->also.see)
        replay->also.see(replay->also.argument, ledger, event);
    if (!own->history && event->device != DEVICE_PINNED && ledger->devices[event->device] &&
        (own->history = history_device(replay->history, ledger->devices[event->device])))
        replay->next_edge = 0;
    for (size_t i = failures_withdrawn_by_last_event(ledger, &withdrawals); i--;) {
        if (replay->windows[withdrawals[i].device].history)
            drop_refusals(replay->windows[withdrawals[i].device].history, &withdrawals[i]);
    }
    if (own->history)
        note_refusal(own->history, ledger, event);
    has_opened = ledger->events >= replay->next_edge && move_windows(replay);
    if (!replay->open_windows)
        return;
    die_unless(vector_reserve(&replay->shadows, ledger->blocks.count + 1));
    if (has_opened)
        compare_all(replay);
    else
        compare_likely(replay, event);
    for (size_t id = 0; id < replay->open_windows; id++) {
        if (replay->windows[id].is_open) {
            balance(replay, &replay->windows[id], ledger->devices[id]);
            replay->windows[id].history->to_time = ledger->time;
        }
    }
}

static void drop_forgiven(const struct replay *replay)
{
    vector_each (failure, &replay->ledger->oom.failures) {
        struct device_history *history = replay->windows[failure->device].history;
        struct withdrawal tries = withdrawal_of_tries(failure);

        if (history && oom_forgives_tries(&replay->history->loaded.report, failure))
            drop_refusals(history, &tries);
    }
}

bool history_replay(struct history *history, const char *path, struct trace_watcher also)
{
    struct replay replay = {history, also, .next_address = NAMELESS_ADDRESSES};
    struct trace_stop stop = {UINT64_MAX, history->events};
    struct trace *trace;
    enum trace_state state;
    bool is_same;

    if (history->is_summary)
        return true;
    trace = open_trace(path, stop);
    trace_watch(trace, (struct trace_watcher){see, &replay});
    for (uint64_t counted = 0; (state = trace_advance(trace)) == TRACE_MORE;) {
        progress_add(trace_position(trace) > counted ? trace_position(trace) - counted : 0);
        counted = trace_position(trace);
    }
    is_same = state != TRACE_BAD && !trace_is_summary(trace);
    if (!is_same)
        fail("%s: %s", path,
             state == TRACE_BAD ? trace_error(trace)
                                : "it became a summary while it was read; try again");
    else if (replay.ledger)
        drop_forgiven(&replay);
    trace_close(trace);
    vector_free(&replay.shadows);
    return is_same;
}
