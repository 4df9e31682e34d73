#include "tracker/analysis/cures.h"

#include "tracker/ledger/books/totals.h"

/* A share is one part in so many. */
enum {
    EXPANDABLE_SLACK_SHARE = 32, /* what expandable segments typically hold beyond their tensors */
    MINOR_SHARE = 8
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The most that was ever live in it, unless it had given that back by the cache's peak. */
static uint64_t need_of(const struct cache_pool *pool)
{
    return least(pool->most_live, pool->then.reserved);
}

static uint64_t once_expandable(uint64_t need)
{
    return need + need / EXPANDABLE_SLACK_SHARE;
}

static bool is_of_stream(const struct cache_pool *pool)
{
    return !pool->is_graph && pool->then.reserved;
}

/* Sizes are the reason only if the pool grew when nothing idle was large enough. Otherwise the
 * memory was out of reach in a way that events do not show, such as a private pool. */
struct estimate cure_sizes(const struct cache_books *books)
{
    struct estimate estimate = {0};
    uint64_t most = 0, unexplained = 0;

    vector_each (pool, &books->pools.all) {
        uint64_t spare = bytes_less(pool->then.reserved, once_expandable(need_of(pool)));

        if (!is_of_stream(pool))
            continue;
        estimate.saves += spare;
        unexplained += pool->is_expandable ? spare : least(spare, pool->then.passed_over);
        if (spare > most) {
            most = spare;
            estimate.worst = pool;
        }
    }
    if (unexplained < estimate.saves / MINOR_SHARE && !books->was_skipped)
        estimate.cure = CURE_EXPAND;
    return estimate;
}

/* Emptying the cache after the last use of `last`, and of the streams that were done before it. */
static struct estimate release_after(const struct cache_books *books, const struct cache_pool *last)
{
    struct estimate estimate = {.cure = CURE_RELEASE};
    uint64_t most = 0;

    vector_each (pool, &books->pools.all) {
        if (!is_of_stream(pool) || pool->high_at_last_use > last->high_at_last_use)
            continue;
        estimate.saves += pool->then.idle;
        if (pool->then.idle > most) {
            most = pool->then.idle;
            estimate.worst = pool;
        }
    }
    estimate.saves = least(estimate.saves, books->largest - last->high_at_last_use);
    return estimate;
}

/* Not one that was filled early and stayed full, as with weights. */
static bool takes_turns(const struct cache_books *books, const struct cache_pool *pool)
{
    return is_of_stream(pool) && (pool->high_at_last_use == books->largest ||
                                  pool->then.idle > pool->then.reserved / MINOR_SHARE);
}

/* The neediest pool takes over the others' tensors. Fixed segments serve them only if their sizes
 * are alike. The default stream is never the one to blame. */
static struct estimate merge_streams(const struct cache_books *books)
{
    struct estimate estimate = {.cure = CURE_ONE_STREAM};
    const struct cache_pool *kept = NULL;
    uint64_t reserved = 0, unlike = 0, together = books->pools.most_live[false];

    vector_each (pool, &books->pools.all) {
        if (!takes_turns(books, pool)) {
            together = bytes_less(together, is_of_stream(pool) ? need_of(pool) : 0);
            continue;
        }
        reserved += pool->then.reserved;
        if (!kept || need_of(pool) > need_of(kept))
            kept = pool;
        if (pool->stream && (!estimate.worst || need_of(pool) > need_of(estimate.worst)))
            estimate.worst = pool;
    }
    if (!kept || !estimate.worst || reserved == kept->then.reserved)
        return (struct estimate){0};
    vector_each (pool, &books->pools.all) {
        if (takes_turns(books, pool) && !pool->is_expandable &&
            pool->largest_segment != kept->largest_segment)
            unlike += pool->then.reserved;
    }
    estimate.saves =
        bytes_less(reserved - kept->then.reserved, bytes_less(together, need_of(kept)));
    if (unlike > estimate.saves / MINOR_SHARE) {
        estimate.cure = CURE_ONE_STREAM_AND_EXPAND;
        estimate.saves = bytes_less(reserved, once_expandable(together));
        /* A lasting tensor among the others' sizes can leave a hole that one block just misses. */
        estimate.may_save_less = estimate.worst->largest_segment > estimate.saves / MINOR_SHARE;
    }
    return estimate;
}

struct estimate cure_streams(const struct cache_books *books)
{
    struct estimate release = {0}, merge = merge_streams(books);
    uint64_t needs = 0, between;

    vector_each (pool, &books->pools.all) {
        struct estimate other;

        if (!is_of_stream(pool))
            continue;
        needs += need_of(pool);
        if ((other = release_after(books, pool)).saves > release.saves)
            release = other;
    }
    /* What they need apart, beyond what they ever needed at once. */
    between = bytes_less(needs, books->pools.most_live[false]);
    release.saves = least(release.saves, between + between / MINOR_SHARE);
    if (release.saves >= between - between / MINOR_SHARE && !books->was_skipped)
        return release;
    /* A saving that comes mostly from within the pools is not the streams' doing. */
    return between >= merge.saves / 2 ? merge : (struct estimate){0};
}

/* In one pool, the smaller graphs fit into the segments of the largest, if that comes first. */
struct estimate cure_graphs(const struct cache_books *books)
{
    struct estimate estimate = {0};
    uint64_t reserved = 0, most = 0, sharing = 0, together = books->pools.most_live[true];

    vector_each (pool, &books->pools.all) {
        if (!pool->is_graph || !pool->then.reserved)
            continue;
        estimate.graphs++;
        sharing += pool->shares;
        reserved += pool->then.reserved;
        if (pool->then.reserved > most) {
            most = pool->then.reserved;
            estimate.worst = pool;
        }
    }
    estimate.cure = sharing ? CURE_REORDER : CURE_SHARE_POOL;
    estimate.saves = bytes_less(reserved, most > together ? most : together);
    return estimate;
}
