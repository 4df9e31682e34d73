/* Lists the rises that matter, with the sites that rise together as one finding. */
#include <string.h>

#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/gc/dead.h"
#include "tracker/analysis/findings/growth/growth.h"
#include "tracker/analysis/findings/growth/overhead.h"
#include "tracker/analysis/findings/growth/unsearched.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/layer_loops.h"
#include "tracker/ledger/growth/rises.h"
#include "tracker/ledger/oom/failures.h"
#include "tracker/ledger/totals/accounts.h"

enum {
    MOST_AT_ONCE = 3,
    MOST_GROUPS = 32,
    LEAST_SHARE = 20, /* one part in so many of all that grows */
    /* A rise this long will go on, so it is told before it is a large part of a large device. */
    LONG_RISE = 64,
    LEAST_OF_LONG_RISE = 64 << 20
};
#define SHORTEST_TIMED_RISE UINT64_C(1000000000)

struct suspect {
    struct finding finding;
    const struct stretch *stretch;
    bool is_python;
};

/* The block of the peak's own round would still be made, and a variable may or may not hold the one
 * before, so that counts half. An earlier or later peak would stand. */
static uint64_t saving_of(const struct ledger *ledger, const struct rise *rise)
{
    const struct account *account = &ledger->accounts.items[rise->account];
    const struct gauge *gauge = &ledger->devices[account->key.device]->gauges[ALLOCATED];
    const struct stretch *stretch = rise->stretch;
    uint64_t at_peak = account_holding(ledger, account, AT_ALLOCATED_PEAK).bytes[ALLOCATED];
    uint64_t copies = rise->pile.is_one_block ? 2 : 1;
    uint64_t round = (stretch->latest.bytes - stretch->first.bytes) / (stretch->rounds - 1);
    bool peak_is_later = stretch->is_in_layer ? gauge->peak_step > stretch->top.point.step
                                              : gauge->peak_time > stretch->top.point.time;
    uint64_t kept = peak_is_later ? rise->pile.bytes : stretch->latest.bytes;
    uint64_t saves = copies * kept - round / 2;
    uint64_t risen = gauge_highest(gauge) - rise->peak_before + copies * stretch->first.bytes;

    if (!gauge_is_above_peak(gauge) && gauge->peak == rise->peak_before)
        return 0;
    saves = at_peak < saves ? at_peak : saves;
    return risen < saves ? risen : saves;
}

/* What the rise could still take. A pool that has not grown during it is taken to be of fixed size.
 */
static uint64_t room_for(const struct ledger *ledger, uint8_t id, const struct rise *rise)
{
    const struct device *device = ledger->devices[id];
    const struct stretch *stretch = rise->stretch;
    const struct account *account = &ledger->accounts.items[rise->account];
    uint64_t idle = bytes_less(stretch->reserved, stretch->allocated);
    uint64_t unreserved = bytes_less(device->capacity, stretch->reserved + device->usage.others);

    if (failures_ran_out_on(ledger, id))
        return 0;
    if (account->uses_pool)
        return idle + unreserved;
    if (account->key.class != ACCOUNT_INNER_TENSORS || device->has_tensors)
        return unreserved;
    return idle + (device->gauges[RESERVED].rise_time > stretch->first.point.time ? unreserved : 0);
}

static struct finding finding_of(const struct ledger *ledger, uint8_t id, const struct rise *rise)
{
    const struct stretch *stretch = rise->stretch;
    const struct trough *first = &stretch->first, *latest = &stretch->latest;
    const struct pile *pile = &rise->pile;
    uint64_t capacity = ledger->devices[id]->capacity;
    uint64_t room = room_for(ledger, id, rise);
    uint64_t time = latest->point.time - first->point.time;
    bool in_rounds =
        !pile->is_stepwise && (stretch->kind == BUSY_ROUND || time < SHORTEST_TIMED_RISE);
    struct holder_names holder = stretch->holder;
    /* One round's may be on their way to the holder. */
    bool has_others =
        stretch->of_holder < stretch->searched - stretch->searched / (LEAST_ROUNDS - 2);

    holder.path = holder.is_rest ? 0 : holder.path;
    holder.are_alike &= !has_others;
    return (struct finding){
        .kind = FINDING_GROWTH,
        .device = id,
        .bytes = pile->bytes,
        .stack = pile->stack,
        .holder = holder,
        .facts = {[FACT_SHAPE] = pile->is_one_block ? LARGER_BLOCK
                                 : pile->is_tensors ? MORE_TENSORS
                                                    : MORE_BLOCKS,
                  [FACT_GAIN] = rise->gain,
                  [FACT_STEPS] = in_rounds || pile->is_stepwise ? rise->span : 0,
                  [FACT_IN_ROUNDS] = in_rounds,
                  [FACT_TIME] = time,
                  [FACT_BLOCKS] = pile->blocks,
                  /* A block and its larger copy are both live for a moment. */
                  [FACT_ROOM] = !capacity            ? UNKNOWN
                                : pile->is_one_block ? room / 2
                                                     : room,
                  [FACT_ENDED] = !stretch->is_open,
                  [FACT_OTHER_HOLDERS] = has_others,
                  [FACT_SEARCHED] = stretch->searched,
                  [FACT_SAVES] = saving_of(ledger, rise)}};
}

/* Native frames are compared by id, since their names may not be known yet. */
static bool read_as_one_line(const struct catalog *catalog, const struct suspect *a,
                             const struct suspect *b)
{
    const struct suspect *both[] = {a, b};
    struct label labels[2];
    uint32_t frames[2][2] = {{0}};

    for (size_t i = 0; i < 2; i++) {
        const struct stack *stack = catalog_stack(catalog, both[i]->finding.stack);

        label_as_recorded(&labels[i], catalog, both[i]->finding.stack, stack->owner);
        for (uint32_t depth = 0; depth < 2 && stack->vendor_frames + depth < stack->count; depth++)
            frames[i][depth] = stack->frames[stack->vendor_frames + depth];
    }
    if (a->is_python && b->is_python)
        return !strcmp(labels[0].place, labels[1].place);
    return !memcmp(frames[0], frames[1], sizeof *frames);
}

/* The group that a suspect belongs to, or NULL. The groups are in order of size. */
static struct suspect *group_for(const struct catalog *catalog, struct suspect *groups,
                                 size_t count, const struct suspect *suspect)
{
    struct suspect *largest = NULL, *in_layer = NULL;
    size_t at_once = 0;

    for (struct suspect *group = groups; group < groups + count; group++) {
        if (group->stretch->first.point.work > suspect->stretch->top.point.work ||
            suspect->stretch->first.point.work > group->stretch->top.point.work)
            continue;
        if (read_as_one_line(catalog, group, suspect))
            return group;
        if (!at_once++)
            largest = group;
        if (!in_layer && group->stretch->is_in_layer && suspect->stretch->is_in_layer)
            in_layer = group;
    }
    return in_layer || at_once < MOST_AT_ONCE ? in_layer : largest;
}

static void join(struct finding *group, const struct finding *member)
{
    uint64_t *facts = group->facts;
    enum fact span = facts[FACT_STEPS] && member->facts[FACT_STEPS] ? FACT_STEPS : FACT_TIME;
    double gain = (double)member->facts[FACT_GAIN];

    /* The rates add up, so the member's gain is scaled to the group's span. */
    if (member->facts[span])
        gain *= (double)facts[span] / (double)member->facts[span];
    facts[FACT_GAIN] += gain < 0x1p63 ? (uint64_t)gain : 0;
    facts[FACT_BLOCKS] += member->facts[FACT_BLOCKS];
    facts[FACT_SAVES] += member->facts[FACT_SAVES];
    facts[FACT_SEARCHED] += member->facts[FACT_SEARCHED];
    facts[FACT_OTHER_SITES]++;
    group->holder.are_alike = false;
    facts[FACT_OTHER_HOLDERS] |= member->holder.path != group->holder.path;
    group->bytes += member->bytes;
}

/* What waits for the collector rises too, but has a finding of its own. A leak may also be
 * collected, once its loop has ended. */
static bool is_garbage(const struct ledger *ledger, uint8_t device, const struct rise *rise)
{
    uint32_t number = table_get(&ledger->gc_waits.numbers, rise->pile.stack, device);
    const struct gc_wait *wait = number ? &ledger->gc_waits.sites.items[number - 1] : NULL;

    if (rise->stretch->holder.via == VIA_CYCLE && gc_dead_holder(ledger->devices[device]))
        return true;
    return wait && wait->most >= rise->pile.bytes / 4 &&
           wait->made_before < ledger->accounts.items[rise->account].allocations;
}

/* With no stacks all of a snapshot's tensors are one site, and ever larger ones need not be one
 * block that grows. */
static bool is_of_many_lines(const struct report *report, const struct rise *rise)
{
    return report->process.end == END_SNAPSHOT && rise->pile.is_one_block &&
           !catalog_stack(report->catalog, rise->pile.stack)->count;
}

static uint64_t time_of_last_failure(const struct ledger *ledger, uint8_t device)
{
    uint64_t time = 0;

    vector_each (failure, &ledger->oom.failures) {
        if (failure->device == device && failure->last_time > time)
            time = failure->last_time;
    }
    return time;
}

static void find_on_device(struct report *report, const struct ledger *ledger, uint8_t device)
{
    struct rises rises =
        rises_find(ledger, device, report->process.duration, time_of_last_failure(ledger, device));
    struct suspect groups[MOST_GROUPS];
    uint64_t total = 0, rounds = 0;
    size_t count = 0;

    if (rises.is_incomplete)
        report_add_note(report, "memtrack ran out of host memory and left growth out", false);
    vector_each (rise, &rises.rows) {
        struct suspect suspect = {finding_of(ledger, device, rise), rise->stretch,
                                  label_has_python(report->catalog, rise->pile.stack)};
        struct suspect *group;

        if (is_garbage(ledger, device, rise) || is_of_many_lines(report, rise) ||
            layer_loop_made(report->catalog, ledger, device, &rise->pile))
            continue;
        if ((group = group_for(report->catalog, groups, count, &suspect)))
            join(&group->finding, &suspect.finding);
        else if (count < MOST_GROUPS)
            groups[count++] = suspect;
        rounds = total ? rounds : rise->stretch->rounds + 1;
        total += rise->pile.bytes;
    }
    if (total < bytes_that_matter(ledger->devices[device]) &&
        (total < LEAST_OF_LONG_RISE || rounds < LONG_RISE))
        count = 0;
    for (size_t index = 0; index < count; index++) {
        if (!index || groups[index].finding.bytes >= total / LEAST_SHARE)
            findings_add(report, ledger, groups[index].finding);
    }
    vector_free(&rises.rows);
}

void growth_find(struct report *report, const struct ledger *ledger)
{
    for (size_t id = DEVICE_PINNED + 1; id < MAX_DEVICES; id++) {
        if (ledger->devices[id])
            find_on_device(report, ledger, (uint8_t)id);
    }
    growth_find_in_overhead(report, ledger);
}

bool growth_is_unsearched(const struct ledger *ledger)
{
    struct report report = {.catalog = ledger->catalog, .process.duration = ledger->time};
    bool is_unsearched = false;

    growth_find(&report, ledger);
    vector_each (finding, &report.findings)
        is_unsearched |= (finding->holder.via <= VIA_NATIVE ||
                          finding->bytes >= SEARCH_AGAIN_AT * finding->facts[FACT_SEARCHED]) &&
                         !finding->facts[FACT_ENDED] &&
                         (finding->facts[FACT_SHAPE] == MORE_TENSORS ||
                          finding->facts[FACT_SHAPE] == LARGER_BLOCK);
    report_free(&report);
    return is_unsearched;
}
