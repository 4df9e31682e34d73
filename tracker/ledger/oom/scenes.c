#include "tracker/ledger/oom/scenes.h"

#include "tracker/ledger/cache/free_pieces.h"
#include "tracker/ledger/cache/idle_segments.h"
#include "tracker/ledger/cache/which_cache.h"
#include "tracker/ledger/oom/progress.h"
#include "tracker/ledger/oom/survey.h"
#include "tracker/ledger/totals/devices.h"
#include "tracker/ledger/training/role_sites.h"

/* Surveys may read this many blocks and accounts in a burst, and earn more as the job goes on. */
enum {
    FREE_READS = 1 << 22,
    NANOSECONDS_A_READ = 4000
};

enum {
    MOST_CACHES = 8 /* on one device */
};

struct caches {
    struct cache_sum {
        uint64_t segments, tensors;
        uint32_t cache, stack; /* of a segment */
    } rows[MOST_CACHES];
    size_t count;
};

static struct caches sum_caches(const struct ledger *ledger, uint8_t device)
{
    struct caches caches = {0};

    vector_each (block, &ledger->blocks) {
        uint32_t cache = block->device == device ? cache_of(ledger, block) : CACHE_NONE;
        struct cache_sum *row = caches.rows;

        while (row < caches.rows + caches.count && row->cache != cache)
            row++;
        if (cache == CACHE_NONE || row == caches.rows + MOST_CACHES)
            continue;
        caches.count += row == caches.rows + caches.count;
        row->cache = cache;
        if (block->state & BLOCK_SEGMENT) {
            row->segments += block->size;
            row->stack = ledger->accounts.items[block->account].key.stack;
        } else if (!(block->state & BLOCK_PAUSED)) {
            row->tensors += block->size;
        }
    }
    return caches;
}

/* The cache whose allocator was refused, or CACHE_NONE. */
static uint32_t cache_that_failed(const struct ledger *ledger, const struct failure *failure)
{
    if (failure->is_pools && ledger->catalog)
        return catalog_stack(ledger->catalog, failure->stack)->owner;
    return failure->finality != MAY_RETRY && ledger->devices[failure->device]->has_tensors
               ? CACHE_OF_FRAMEWORK
               : CACHE_NONE;
}

/* What other caches hold idle, its requests could not have used. */
static void measure_caches(struct scene *scene, const struct ledger *ledger,
                           const struct failure *failure)
{
    struct caches caches = sum_caches(ledger, failure->device);
    uint32_t own = cache_that_failed(ledger, failure);

    if (own != CACHE_NONE)
        scene->pool = scene->cached = 0;
    for (const struct cache_sum *row = caches.rows; row < caches.rows + caches.count; row++) {
        uint64_t idle = bytes_less(row->segments, row->tensors);

        if (row->cache == own) {
            scene->pool = row->segments;
            scene->cached = idle;
        } else if (row->cache != CACHE_OF_FRAMEWORK && idle > scene->other_pool.idle) {
            scene->other_pool = (struct other_pool){idle, row->stack};
        }
    }
    if (own != CACHE_NONE && !failure->may_be_larger)
        scene->pieces = cache_find_pieces(ledger, failure->device, own, scene->size);
    /* A pool takes any piece that fits, so this one was another's of the same owner. */
    if (failure->is_pools && scene->pieces.largest >= scene->size)
        scene->pieces.largest = UNKNOWN;
}

static bool is_near(uint64_t bytes, uint64_t other)
{
    return bytes <= other + other / 16 && bytes >= other - other / 16;
}

/* Each allowance is kept for failures that are more unlike the earlier ones, so a flood cannot use
 * up that of a new site. */
static bool may_survey(struct ledger *ledger, const struct scene *scene, bool is_new)
{
    struct oom_books *oom = &ledger->oom;
    uint64_t earned = FREE_READS + ledger->events + ledger->time / NANOSECONDS_A_READ;
    uint64_t need = scene->allocated + scene->size;
    size_t allowances = is_new ? 3 : is_near(need, oom->surveyed_need) ? 1 : 2;

    for (uint64_t *reads = oom->reads; reads < oom->reads + allowances; reads++) {
        if (*reads > earned)
            continue;
        *reads = *reads > earned - FREE_READS ? *reads : earned - FREE_READS;
        *reads += ledger->blocks.count + ledger->accounts.count;
        oom->surveyed_need = need;
        return true;
    }
    return false;
}

/* The lowest makes way. A finding is told by the first scene at its site, or by the job's last. */
static uint64_t worth_of(const struct oom_books *oom, const struct live_snapshot *snapshot)
{
    bool is_first = true;

    vector_each (failure, &oom->failures) {
        const struct failure *earlier = oom->failures.items;

        if (failure->first.position == snapshot->position) {
            while (earlier->stack != failure->stack || earlier->device != failure->device)
                earlier++;
            if (earlier == failure)
                return is_first ? UINT64_MAX : snapshot->position;
        }
        /* Tries that come later may yet be withdrawn. */
        if (failure->last.position == snapshot->position)
            return snapshot->position == oom->surveyed ? snapshot->position : 1;
        is_first &= failure->device == DEVICE_PINNED || failure_is_all_in_doubt(failure);
    }
    return 0;
}

static struct live_snapshot *spare_snapshot(struct oom_books *oom)
{
    struct live_snapshot *spare = oom->snapshots;
    uint64_t least = UINT64_MAX;

    for (size_t i = 0; i < COUNT_OF(oom->snapshots); i++) {
        uint64_t worth = worth_of(oom, &oom->snapshots[i]);

        if (worth < least || (worth == least && oom->snapshots[i].position < spare->position)) {
            least = worth;
            spare = &oom->snapshots[i];
        }
    }
    return spare;
}

static void take_snapshot(struct ledger *ledger, struct scene *scene, uint8_t device)
{
    struct live_snapshot *snapshot = spare_snapshot(&ledger->oom);
    bool complete = cache_find_idle(&snapshot->idle, ledger, device);

    complete &= role_sites_now(&snapshot->roles, ledger, device);
    snapshot->accounts.count = 0;
    vector_free(&snapshot->holders.rows);
    snapshot->holders.reason = SEARCH_NONE;
    for (uint32_t id = 1; id < ledger->accounts.count; id++) {
        const struct account *account = &ledger->accounts.items[id];
        const uint64_t *bytes = account->now.bytes;

        if (account->key.device == device && (bytes[RESERVED] || bytes[ALLOCATED]))
            complete &=
                vector_push(&snapshot->accounts,
                            (struct account_snapshot){.account = id, .holding = account->now});
    }
    vector_each (site, &snapshot->idle.rows)
        scene->survey.idle += site->bytes;
    snapshot->position = ledger->oom.surveyed = complete ? scene->position : 0;
}

struct scene scene_take(struct ledger *ledger, const struct failure *failure, bool is_new)
{
    const struct device *device = ledger->devices[failure->device];
    const struct kept_survey *last = &ledger->oom.last_survey;
    bool is_pinned = failure->device == DEVICE_PINNED;
    struct scene scene = {
        .position = ledger->events + 1,
        .time = ledger->time,
        .size = failure->tries.size,
        .reserved = device->gauges[RESERVED].current,
        .allocated = device->gauges[ALLOCATED].current,
        .pool = device->gauges[RESERVED].current,
        .overhead = device_overhead(device),
        .rounding = device_rounding(device),
        .epoch = device_epoch(device),
        .refusal = device->refusal,
        .pieces.largest = UNKNOWN,
        .progress = progress_now(ledger),
    };

    scene.cached = is_pinned ? 0 : bytes_less(scene.reserved, scene.allocated);
    /* An allocator's first refusal is common. */
    if (!failure_awaits_second_try(failure) &&
        may_survey(ledger, &scene, is_new && failure->finality != ALLOCATOR_RETRIES)) {
        scene.progress.granted = progress_granted(ledger);
        scene.granted_alike = failure->is_pools ? progress_granted_alike(ledger, failure) : 0;
        if (!is_pinned) {
            measure_caches(&scene, ledger, failure);
            scene.survey = survey_take(ledger, failure);
            take_snapshot(ledger, &scene, failure->device);
            ledger->oom.last_survey =
                (struct kept_survey){scene.survey, scene.allocated, failure->device};
        }
    } else if (!failure_awaits_second_try(failure) && last->device == failure->device &&
               is_near(scene.allocated, last->allocated)) {
        scene.survey = last->survey;
    }
    /* The pages that the request itself has got are about to go back. */
    if (failure->may_be_larger) {
        scene.reserved = bytes_less(scene.reserved, device->never_mapped_bytes);
        scene.cached = bytes_less(scene.cached, device->never_mapped_bytes);
        scene.allocated = bytes_less(scene.reserved, scene.cached);
    }
    return scene;
}

const struct live_snapshot *scene_snapshot(const struct ledger *ledger, const struct scene *scene)
{
    for (size_t i = 0; i < COUNT_OF(ledger->oom.snapshots); i++) {
        if (ledger->oom.snapshots[i].position == scene->position)
            return &ledger->oom.snapshots[i];
    }
    return NULL;
}
