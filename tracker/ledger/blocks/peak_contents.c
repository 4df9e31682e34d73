#include "tracker/ledger/blocks/peak_contents.h"

#include "tracker/ledger/totals/accounts.h"
#include "tracker/ledger/totals/peaks.h"
#include "tracker/ledger/training/forwards.h"
#include "tracker/ledger/training/roles.h"

enum {
    FREE_SEARCHES = 1 << 16, /* of blocks and accounts */
    EVENTS_PER_SEARCH = 8,
    RISE_SHARE = 8
};

/* A job that grows passes a peak in every round. It pays for searches with its events, or by having
 * grown by a share since the last, which it can do only so often. */
static bool may_search(const struct ledger *ledger, struct peaks_books *books, uint64_t peak)
{
    uint64_t cost = ledger->blocks.count + ledger->accounts.count;

    if (books->searched + cost <= FREE_SEARCHES + ledger->events / EVENTS_PER_SEARCH)
        books->searched += cost;
    else if (peak < books->searched_peak + books->searched_peak / RISE_SHARE)
        return false;
    books->searched_peak = peak;
    return true;
}

/* A later layer passes it, or what is made of a result that is much of the call's work. */
static bool is_stair(const struct ledger *ledger, const struct device *device, uint64_t size)
{
    const struct forwards *forwards = &ledger->lifetimes.forwards;
    const struct gauge *gauge = &device->gauges[ALLOCATED];
    bool is_work = device->budget.last_born == ledger->events ||
                   (forwards->is_running && (ledger->phases.marks & MARK_HINT) == HINT_WORKSPACE);

    return is_work && device->peak_position > forwards_began(forwards, 0) &&
           (forwards->is_running ||
            device->budget.highs[NEED_WORK].level >= size + (gauge->peak - gauge->current));
}

void peak_contents_take(struct ledger *ledger, uint8_t id, uint64_t size)
{
    struct device *device = ledger->devices[id];
    struct peaks_books *books = &device->peaks;
    struct peak_contents *contents = &books->standing;

    books->is_stair = is_stair(ledger, device, size);
    if (!peaks_standing_stands_out(ledger, device) ||
        !may_search(ledger, books, device->gauges[ALLOCATED].peak))
        return;
    *contents = (struct peak_contents){.roles = roles_sum_at_peak(ledger, device, id)};
    for (size_t i = 1; i < ledger->accounts.count; i++) {
        const struct account *account = &ledger->accounts.items[i];
        struct holding then;

        if (account->key.device != id)
            continue;
        then = account_holding(ledger, account, AT_ALLOCATED_PEAK);
        heavy_sites_offer(&contents->sites,
                          (struct heavy_site){account->key.stack,
                                              ledger->owners.items[account->owner].name,
                                              then.bytes[ALLOCATED]});
    }
}
