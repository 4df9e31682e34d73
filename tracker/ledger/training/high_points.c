#include "tracker/ledger/training/high_points.h"

#include "tracker/ledger/training/forwards.h"
#include "tracker/ledger/training/phases.h"

bool tensor_is_captured(const struct ledger *ledger, const struct block *tensor)
{
    const struct cache_pools *pools = &ledger->devices[tensor->device]->cache.pools;
    size_t id = (size_t)(tensor - ledger->blocks.items);
    uint16_t number = id < pools->numbers.count ? pools->numbers.items[id] : 0;

    return number ? pools->all.items[number - 1].is_graph
                  : ledger->accounts.items[tensor->account].key.kind == KIND_GRAPH;
}

/* By its stack alone, so that the answer at its death is the same. */
static bool may_be_kv_cache(const struct ledger *ledger, const struct block *tensor)
{
    return hint_of_tensor(tensor) == HINT_KV_CACHE ||
           (hint_of_tensor(tensor) == HINT_FORWARD &&
            habits_of(ledger, tensor->account)->concatenates);
}

static bool may_be_work(const struct ledger *ledger, const struct block *tensor)
{
    return (hint_of_tensor(tensor) == HINT_FORWARD || hint_of_tensor(tensor) == HINT_NONE) &&
           ledger->accounts.items[tensor->account].key.kind != KIND_GRAPH;
}

static void rise(struct high_point *high, uint64_t size)
{
    high->level += size;
    high->has_risen = true;
}

void high_points_note_birth(struct ledger *ledger, const struct block *tensor)
{
    const struct forwards *forwards = &ledger->lifetimes.forwards;
    struct device *device = ledger->devices[tensor->device];
    struct budget_books *books = &device->budget;
    struct high_point *work = &books->highs[NEED_WORK];

    if (phases_show_training(&ledger->phases))
        return;
    if (may_be_kv_cache(ledger, tensor))
        rise(&books->highs[NEED_KV_CACHE], tensor->size);
    if (books->call != forwards->count) {
        books->call = forwards->count;
        books->captured_before = device->cache.pools.live[true];
        work->level = 0;
    }
    if (may_be_work(ledger, tensor) &&
        (hint_of_tensor(tensor) == HINT_FORWARD ||
         (work->level && forwards_may_follow_call(forwards, tensor->size)))) {
        rise(work, tensor->size);
        books->last_born = tensor->born;
    }
}

/* Of equal moments the last has most, since a loop holds its previous result. */
static void settle(struct high_point *high, uint64_t apart, uint64_t position)
{
    if (high->has_risen && high->level > apart && high->level - apart >= high->highest) {
        high->highest = high->level - apart;
        high->position = position;
        high->gone.count = 0;
    }
    high->has_risen = false;
}

static void fall(struct high_point *high, uint64_t size)
{
    high->level -= size < high->level ? size : high->level;
}

void high_points_note_death(struct ledger *ledger, const struct block *tensor, uint8_t fate)
{
    struct device *device = ledger->devices[tensor->device];
    struct budget_books *books = &device->budget;
    uint64_t captured = device->cache.pools.live[true];

    books->fates |= 1U << fate;
    if (phases_show_training(&ledger->phases))
        return;
    settle(&books->highs[NEED_WORK],
           captured > books->captured_before ? captured - books->captured_before : 0,
           ledger->events);
    settle(&books->highs[NEED_KV_CACHE], 0, ledger->events);
    for (struct high_point *high = books->highs; high < books->highs + NEEDS; high++) {
        if (tensor->born < high->position && !tensor_is_captured(ledger, tensor) &&
            !vector_push(&high->gone, (struct gone_tensor){tensor->size, tensor->account, fate}))
            ledger->detail_lost = true;
    }
    if (may_be_kv_cache(ledger, tensor))
        fall(&books->highs[NEED_KV_CACHE], tensor->size);
    if (tensor->born >= forwards_began(&ledger->lifetimes.forwards, 0) &&
        tensor->born <= books->last_born && may_be_work(ledger, tensor))
        fall(&books->highs[NEED_WORK], tensor->size);
}
