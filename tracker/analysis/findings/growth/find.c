/* Tells the stretches that are growth from the many that are a healthy job's way of working. It
 * goes by counts and never by seconds, so a slow device and a fast one get the same verdict. */
#include <string.h>

#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/growth/growth.h"
#include "tracker/analysis/findings/growth/overhead.h"
#include "tracker/analysis/framework.h"
#include "tracker/analysis/labels.h"
#include "tracker/base/sort.h"
#include "tracker/base/units.h"

enum {
    SMALLEST_GROWING_BLOCK = 64 << 10,
    LIGHT_ROUND = 8, /* allocations: enough to convert a weight, too few for a step */
    MOST_AT_ONCE = 3,
    MOST_GROUPS = 32,
};

/* What a site's Python frames say of it. */
struct traits {
    bool is_python, in_module, builds, is_bounded;
};

/* Signs that a job calls its model many times, not once with many layers. */
struct job {
    uint64_t built;                    /* tensors, by code that builds or loads */
    VECTOR(struct growth_marks) loops; /* sites outside any module that have freed many tensors */
};

struct suspect {
    struct finding finding;
    const struct stretch *stretch;
    struct traits traits;
    uint32_t account;
};

static unsigned traits_of_frame(const char *file, const char *function)
{
    unsigned traits =
        contains_any(function, LIST_OF("__init__")) || strstr(file, "/copy.py") ? FRAME_BUILDS : 0;

    registry_each (entry, frameworks) {
        if ((*entry)->training)
            traits |= (*entry)->training->traits_of(file, function);
    }
    return traits;
}

static struct traits traits_of(const struct catalog *catalog, uint32_t id)
{
    const struct stack *stack = catalog_stack(catalog, id);
    struct traits traits = {0};

    for (uint32_t index = 0; index < stack->count; index++) {
        struct frame frame = catalog_frame(catalog, stack->frames[index]);
        const char *function = catalog_name(catalog, frame.function);
        const char *file = catalog_name(catalog, frame.file);
        unsigned said;

        if (frame.binary || !file)
            continue;
        said = traits_of_frame(file, function);
        traits.is_python = true;
        traits.in_module |= !!(said & FRAME_IN_MODULE);
        traits.builds |= !!(said & FRAME_BUILDS);
        /* An optimizer's frames count only near the top: a closure runs a whole step in them. */
        traits.is_bounded |=
            said & FRAME_IS_BOUNDED || (said & FRAME_IN_OPTIMIZER && !traits.in_module);
    }
    return traits;
}

static struct job job_of(const struct ledger *ledger, const struct catalog *catalog)
{
    struct job job = {0};

    for (size_t id = 1; id < ledger->accounts.count; id++) {
        const struct account *account = &ledger->accounts.items[id];
        uint64_t freed = account->allocations - account->now.blocks;
        struct traits traits;

        if (account->key.class < ACCOUNT_TENSORS)
            continue;
        traits = traits_of(catalog, account->key.stack);
        if (traits.builds)
            job.built += account->allocations;
        else if (traits.is_python && !traits.in_module && !traits.is_bounded &&
                 freed >= LONG_STRETCH / 2 && !vector_push(&job.loops, account->marks))
            break;
    }
    return job;
}

static bool loops_during(const struct job *job, const struct stretch *stretch)
{
    uint64_t middle = stretch->first.work + (stretch->last.work - stretch->first.work) / 2;

    vector_each (loop, &job->loops) {
        if (loop->earliest < middle && middle < loop->latest)
            return true;
    }
    return false;
}

static bool gains_blocks(const struct stretch *stretch)
{
    return stretch->last.blocks >= stretch->first.blocks + stretch->rounds / 2;
}

static bool is_stepwise(const struct stretch *stretch)
{
    return stretch->steps >= LONG_STRETCH / 2;
}

/* NULL for a site that fills and empties by habit. */
static const struct stretch *stretch_to_judge(const struct growth_watch *watch)
{
    const struct stretch *current = &watch->current, *past = &watch->past;
    bool is_long = current->rounds >= LONG_STRETCH;

    if (is_long && current->last.bytes / 2 > past->last.bytes)
        return current;
    if (!past->rounds || (gains_blocks(past) && (is_long || watch->repeats)))
        return NULL;
    return past;
}

/* Weights and bounded caches are filled and then used; activations are used up one by one. */
static bool was_put_to_use(const struct ledger *ledger, const struct stretch *stretch)
{
    uint64_t rising = stretch->last.work - stretch->first.work;
    uint64_t held = (stretch->halved ? stretch->halved : ledger->growth.work) - stretch->last.work;
    bool is_light = !is_stepwise(stretch) && rising < LIGHT_ROUND * stretch->rounds;

    return held > (is_light ? rising / 2 : rising * 4) ||
           (stretch->finished && stretch->finished - stretch->halved >= stretch->last.blocks / 8);
}

/* Healthy things that rise too, in the order tested: an allocator's segments; a model being built
 * or loaded, optimizer state, gradients and generated tokens, unless they rise step after step; a
 * lone block that is a key-value cache, or follows ever longer inputs; what was put to use; and the
 * layers of one forward pass, in a job that built enough weights for them and was in no loop. */
static bool is_growth(const struct ledger *ledger, const struct catalog *catalog,
                      const struct job *job, const struct suspect *suspect)
{
    const struct account *account = &ledger->accounts.items[suspect->account];
    const struct stack *stack = catalog_stack(catalog, account->key.stack);
    const struct stretch *stretch = suspect->stretch;
    struct traits traits = suspect->traits;
    bool is_frameworks = framework_of_owner(catalog_name(catalog, stack->owner));

    if (account->key.device == DEVICE_PINNED ||
        (is_frameworks && account->key.class == ACCOUNT_BLOCKS))
        return false;
    /* A backward pass runs on a thread with no Python frames. */
    if (!is_stepwise(stretch) && (traits.builds || traits.is_bounded || !stack->count ||
                                  (is_frameworks && !traits.is_python)))
        return false;
    if (!gains_blocks(stretch))
        return !traits.in_module && !traits.is_bounded &&
               stretch->larger_temporaries < stretch->rounds / 4 &&
               stretch->last.newest >= stretch->first.newest + SMALLEST_GROWING_BLOCK;
    if (was_put_to_use(ledger, stretch))
        return false;
    return !traits.in_module || is_stepwise(stretch) || job->built < stretch->rounds / 2 ||
           loops_during(job, stretch);
}

static struct finding finding_of(const struct ledger *ledger, const struct account *account,
                                 const struct stretch *stretch)
{
    const struct high_point *first = &stretch->first, *last = &stretch->last;
    uint64_t capacity = ledger->devices[account->key.device]->capacity;
    uint64_t room = capacity > last->reserved ? capacity - last->reserved : 0;
    struct finding finding = {
        .kind = FINDING_GROWTH,
        .device = account->key.device,
        .bytes = last->bytes - stretch->base,
        .stack = account->key.stack,
        .facts = {[FACT_SHAPE] = account->key.class == ACCOUNT_BLOCKS ? MORE_BLOCKS : MORE_TENSORS,
                  [FACT_GAIN] = last->bytes - first->bytes,
                  [FACT_STEPS] = is_stepwise(stretch) ? last->step - first->step : 0,
                  [FACT_TIME] = last->time - first->time,
                  [FACT_BLOCKS] = last->blocks,
                  [FACT_ENDED] = stretch->finished != 0},
    };

    /* At each high the block and its successor are both live. */
    if (!gains_blocks(stretch)) {
        finding.facts[FACT_SHAPE] = LARGER_BLOCK;
        finding.facts[FACT_GAIN] = last->newest - first->newest;
        finding.bytes = last->newest - (stretch->base ? first->newest : 0);
        room /= 2;
    } else if (is_stepwise(stretch)) {
        finding.facts[FACT_GAIN] = stretch->latest.bytes - stretch->second.bytes;
        finding.facts[FACT_STEPS] = stretch->latest.step - stretch->second.step;
    }
    finding.facts[FACT_ROOM] = capacity ? room : UNKNOWN;
    return finding;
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
    if (a->traits.is_python && b->traits.is_python)
        return !strcmp(labels[0].place, labels[1].place);
    return !memcmp(frames[0], frames[1], sizeof *frames);
}

/* The group that a suspect belongs to, or NULL. The groups are in order of size. */
static struct suspect *group_for(const struct catalog *catalog, struct suspect *groups,
                                 size_t count, const struct suspect *suspect)
{
    struct suspect *largest = NULL, *in_module = NULL;
    size_t at_once = 0;

    for (struct suspect *group = groups; group < groups + count; group++) {
        if (group->finding.device != suspect->finding.device ||
            group->stretch->first.work > suspect->stretch->last.work ||
            suspect->stretch->first.work > group->stretch->last.work)
            continue;
        if (read_as_one_line(catalog, group, suspect))
            return group;
        if (!at_once++)
            largest = group;
        if (!in_module && group->traits.in_module && suspect->traits.in_module)
            in_module = group;
    }
    return in_module || at_once < MOST_AT_ONCE ? in_module : largest;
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
    facts[FACT_OTHER_SITES]++;
    group->bytes += member->bytes;
}

static int by_bytes(const void *first, const void *second)
{
    const struct suspect *a = first, *b = second;

    return a->finding.bytes != b->finding.bytes ? ORDER(b->finding.bytes, a->finding.bytes)
                                                : ORDER(a->account, b->account);
}

void growth_find(struct report *report, const struct ledger *ledger)
{
    VECTOR(struct suspect) suspects = {0};
    struct job job = {0};
    bool knows_job = false;
    size_t groups = 0;

    vector_each (watch, &ledger->growth.watches) {
        const struct account *account = &ledger->accounts.items[watch->account];
        struct suspect suspect = {.stretch = stretch_to_judge(watch), .account = watch->account};

        if (!suspect.stretch)
            continue;
        suspect.traits = traits_of(report->catalog, account->key.stack);
        if (suspect.traits.in_module && !knows_job) {
            job = job_of(ledger, report->catalog);
            knows_job = true;
        }
        suspect.finding = finding_of(ledger, account, suspect.stretch);
        if (is_growth(ledger, report->catalog, &job, &suspect) && !vector_push(&suspects, suspect))
            report_add_note(report, "memtrack ran out of host memory and left growth out", false);
    }
    vector_sort(&suspects, by_bytes);
    vector_each (suspect, &suspects) {
        struct suspect *group = group_for(report->catalog, suspects.items, groups, suspect);

        if (group)
            join(&group->finding, &suspect->finding);
        else if (groups < MOST_GROUPS)
            suspects.items[groups++] = *suspect;
    }
    for (size_t index = 0; index < groups; index++)
        findings_add(report, ledger, suspects.items[index].finding);
    vector_free(&suspects);
    vector_free(&job.loops);
    growth_find_in_overhead(report, ledger);
}
