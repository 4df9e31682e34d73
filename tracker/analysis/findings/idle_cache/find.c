/* Finds the caches whose peak was far above what was in use, by the measure of job and device. */
#include <string.h>

#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/idle_cache/idle_cache.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/labels.h"

#define LEAST_SAVING (UINT64_C(256) << 20)
/* Expandable segments may leave a few of their pages unused, however small the job. */
#define LEAST_SAVING_IN_PAGES (UINT64_C(512) << 20)
/* A snapshot does not give its device's size. */
#define SMALL_CARD (UINT64_C(16) << 30)

/* A share is one part in so many. */
enum {
    LEAST_SHARE_OF_DEVICE = 16,
    LEAST_SHARE_OF_USE = 2,
    LARGE_SHARE = 4,
    FEW_GRAPHS = 3
};

struct scale {
    uint64_t in_use, device;
};

static bool is_large(uint64_t bytes, struct scale scale)
{
    return bytes >= LEAST_SAVING && bytes >= scale.device / LEAST_SHARE_OF_DEVICE &&
           bytes >= scale.in_use / LEAST_SHARE_OF_USE;
}

/* For what is common in healthy jobs: as much as was in use and a quarter of the device, or that
 * much more of the one as it is less of the other. */
static bool is_very_large(uint64_t bytes, struct scale scale)
{
    return is_large(bytes, scale) && bytes >= scale.in_use - scale.in_use / LARGE_SHARE &&
           (double)bytes * (double)bytes * LARGE_SHARE >=
               (double)scale.in_use * (double)scale.device;
}

/* Batches of varied length alone can leave more idle than is in use. */
static bool is_more_than_varied_sizes(uint64_t bytes, struct scale scale)
{
    return bytes >= 2 * scale.in_use ||
           bytes + scale.in_use >= scale.device - scale.device / LARGE_SHARE;
}

static struct estimate best_cure(const struct cache_books *books, struct scale scale)
{
    struct estimate sizes = cure_sizes(books), streams = cure_streams(books);
    struct estimate graphs = cure_graphs(books), best = {0};

    if (is_very_large(sizes.saves, scale) && sizes.saves >= LEAST_SAVING_IN_PAGES &&
        (sizes.cure != CURE_EXPAND || is_more_than_varied_sizes(sizes.saves, scale)))
        best = sizes;
    if (is_large(streams.saves, scale) && streams.saves > best.saves)
        best = streams;
    if (is_large(graphs.saves, scale) && graphs.saves > best.saves &&
        (graphs.graphs > FEW_GRAPHS || graphs.saves >= scale.device / LARGE_SHARE))
        best = graphs;
    return best;
}

/* The line that made most of its idle segments, or else what made its largest. A backward pass has
 * no line. */
static uint32_t stack_of(const struct catalog *catalog, const struct cache_books *books,
                         const struct cache_pool *pool)
{
    vector_each (site, &books->at_largest.rows) {
        if (site->pool == pool - books->pools.all.items + 1 &&
            site->bytes >= pool->largest_segment / 2 && label_has_python(catalog, site->stack))
            return site->stack;
    }
    return pool->stack;
}

/* One line can have several stacks. */
static bool is_same_line(const struct catalog *catalog, uint32_t first, uint32_t second)
{
    struct label a, b;

    label_as_recorded(&a, catalog, first, 0);
    label_as_recorded(&b, catalog, second, 0);
    return !strcmp(a.what, b.what) && !strcmp(a.place, b.place);
}

/* What piles up leaves ever larger segments behind, and a failure has a verdict of its own. */
static bool is_told_by(const struct catalog *catalog, const struct finding *other, uint32_t stack,
                       uint64_t in_use)
{
    switch (other->kind) {
    case FINDING_OOM:
        return !oom_was_survived(other);
    case FINDING_FRAGMENTATION:
    case FINDING_STRANDED:
        return true;
    case FINDING_UNUSED_GRAPH:
    case FINDING_GROWTH:
    case FINDING_GC:
        return is_same_line(catalog, other->stack, stack) || other->bytes >= in_use / LARGE_SHARE;
    default:
        return false;
    }
}

static void find_on(struct report *report, const struct ledger *ledger, uint8_t id)
{
    const struct device *device = ledger->devices[id];
    uint64_t reserved = gauge_highest(&device->gauges[RESERVED]);
    uint64_t in_use = gauge_highest(&device->gauges[ALLOCATED]), gap = reserved - in_use;
    struct scale scale = {in_use, device->capacity ? device->capacity : reserved};
    struct estimate best;
    uint32_t stack;

    if (report->process.end == END_SNAPSHOT && !device->calls.failed && reserved < SMALL_CARD)
        scale.device = SMALL_CARD;
    if (reserved < in_use || !is_large(gap, scale))
        return;
    best = best_cure(&device->cache, scale);
    if (!best.worst)
        return;
    stack = stack_of(report->catalog, &device->cache, best.worst);
    vector_each (other, &report->findings) {
        if (other->device == id && is_told_by(report->catalog, other, stack, in_use))
            return;
    }
    findings_add(report, ledger,
                 (struct finding){.kind = FINDING_IDLE_CACHE,
                                  .device = id,
                                  .bytes = gap,
                                  .stack = stack,
                                  .facts = {[IDLE_RESERVED] = reserved,
                                            [IDLE_CURE] = best.cure,
                                            [IDLE_SAVES] = best.saves < gap ? best.saves : gap,
                                            [IDLE_GRAPHS] = best.graphs,
                                            [IDLE_MAY_SAVE_LESS] = best.may_save_less}});
}

void idle_cache_find(struct report *report, const struct ledger *ledger)
{
    for (size_t id = DEVICE_PINNED + 1; id < MAX_DEVICES; id++) {
        if (ledger->devices[id])
            find_on(report, ledger, (uint8_t)id);
    }
}
