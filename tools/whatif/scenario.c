#include "tools/whatif/scenario.h"

#include "tools/whatif/batch.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/base/units.h"

/* docs/internals/whatif.md has what was measured against these. */
#define REPLAY_ERROR 0.02
#define BATCH_ERROR 0.05
#define ESTIMATE_ERROR 0.10
#define WIDEST_MEASURED_FACTOR 4.0
#define LARGEST_ERROR 0.9
/* What a context may take, where that was not measured. */
#define UNKNOWN_CONTEXT (UINT64_C(768) << 20)

static uint64_t times(uint64_t bytes, double factor)
{
    return in_proportion(bytes, (uint64_t)(factor * WHOLE_SHARE), WHOLE_SHARE);
}

/* A failure knows best, since it also knows of a limit. */
static void find_room(struct subject *subject, const struct report *report, uint64_t capacity)
{
    const struct report_device *row = subject->row;
    uint64_t overhead = UNKNOWN, at_failure = 0;

    for (enum moment moment = 0; moment <= NOW; moment++) {
        if (row->usage.overhead[moment] != UNKNOWN)
            overhead = larger_of(known_or_zero(overhead), row->usage.overhead[moment]);
    }
    vector_each (finding, &report->findings) {
        if (finding->kind != FINDING_OOM || finding->facts[OOM_IS_PINNED] ||
            finding->backend != row->backend || finding->index != row->index)
            continue;
        subject->ran_out = true;
        at_failure = finding->facts[OOM_ROOM] ?: at_failure;
    }
    subject->capacity = capacity ?: row->capacity;
    subject->most_room =
        bytes_less(subject->capacity, known_or_zero(overhead) + (capacity ? 0 : row->usage.others));
    subject->least_room = bytes_less(subject->most_room, overhead == UNKNOWN ? UNKNOWN_CONTEXT : 0);
    if (at_failure && !capacity)
        subject->least_room = subject->most_room = at_failure;
}

static bool knows_room(const struct subject *subject)
{
    return subject->capacity || subject->most_room;
}

struct subject subject_of(struct script *script, const struct report *report,
                          const struct report_device *row, uint64_t capacity)
{
    struct subject subject = {.script = script, .row = row}, as_it_ran = subject;
    const struct process *process = &report->process;
    uint64_t peak = row->gauges[RESERVED].peak;

    find_room(&subject, report, capacity);
    find_room(&as_it_ran, report, 0);
    /* The optimizer's state comes at the end of the first step, so the second needs more. */
    subject.is_partial =
        subject.ran_out || (report->steps < 2 && process->end != END_SNAPSHOT &&
                            (!process_has_finished(process) || process->has_failed));
    subject.knows_batch = batch_classify(script);
    subject.unchanged = replay_as_recorded(
        script, knows_room(&as_it_ran) ? larger_of(as_it_ran.most_room, peak) : UNLIMITED);
    subject.drift = distance(subject.unchanged.reserved, peak);
    return subject;
}

struct scenario scenario_as_recorded(const struct subject *subject)
{
    return (struct scenario){.name = "as recorded",
                             .method = METHOD_RECORDED,
                             .verdict = subject->ran_out      ? VERDICT_FAILS
                                        : subject->is_partial ? VERDICT_GETS_PAST
                                                              : VERDICT_FITS,
                             .reserved = subject->row->gauges[RESERVED].peak,
                             .allocated = subject->row->gauges[ALLOCATED].peak};
}

static bool changes_batch(const struct change *change)
{
    return change->batch > 0 && change->batch != 1;
}

static double error_of(const struct subject *subject, const struct change *change,
                       bool is_unchanged)
{
    const struct recorded *recorded = subject->script->recorded;
    double error = change->edit            ? ESTIMATE_ERROR
                   : changes_batch(change) ? BATCH_ERROR
                                           : REPLAY_ERROR;
    bool is_rough = changes_batch(change) && (change->batch > WIDEST_MEASURED_FACTOR ||
                                              change->batch < 1 / WIDEST_MEASURED_FACTOR ||
                                              !(script_traits(subject->script) & SITE_NATIVE));

    /* Neither what came before a recording nor the sizes of its requests can be made up. */
    if (is_rough || (!is_unchanged && (recorded->layout.count || recorded->lacks_requests)))
        error = ESTIMATE_ERROR;
    return error + subject->drift;
}

static const char *apply(struct script *script, const struct change *change, bool at_worst)
{
    if (change->allocator)
        allocator_settings_parse(&script->settings, change->allocator, NULL);
    if (changes_batch(change))
        batch_scale(script, change->batch, at_worst);
    return change->edit ? change->edit(script, change->amount) : NULL;
}

struct trial {
    struct script script;
    bool is_unchanged;
    struct outcome unlimited;
};

/* Most rooms need no replay of their own. */
static struct outcome within(const struct trial *trial, uint64_t room)
{
    if (trial->unlimited.reserved <= room)
        return trial->unlimited;
    if (trial->unlimited.allocated / 2 > room)
        return (struct outcome){.ran_out = true};
    return replay(&trial->script, room, trial->is_unchanged);
}

/* Close to the limit, where the blocks happen to fall decides, so one success is not enough. A
 * model's first step also loads its kernels, which fails if the cache has filled the card. */
static bool surely_fits(const struct trial *trial, const struct subject *subject, double error)
{
    return trial->unlimited.in_first_step <= times(subject->least_room, 1 - error) &&
           !within(trial, times(subject->least_room, 1 - error)).ran_out &&
           !within(trial, times(subject->least_room, 1 - error / 2)).ran_out &&
           !within(trial, subject->least_room).ran_out;
}

static bool fits_at_worst(const struct subject *subject, const struct change *change, double error)
{
    struct trial trial = {0};
    bool has_doubts = false, fits;

    vector_each (family, &subject->script->families)
        has_doubts |= family->is_doubtful && changes_batch(change);
    if (!has_doubts)
        return true;
    trial.script = script_copy(subject->script);
    apply(&trial.script, change, true);
    trial.unlimited = replay(&trial.script, UNLIMITED, false);
    fits = surely_fits(&trial, subject, error);
    script_free_copy(&trial.script);
    return fits;
}

static void judge(struct scenario *scenario, const struct trial *trial,
                  const struct subject *subject, const struct change *change)
{
    struct outcome outcome =
        knows_room(subject) ? within(trial, subject->most_room) : trial->unlimited;
    double error = scenario->error;

    scenario->reserved = (outcome.ran_out ? trial->unlimited : outcome).reserved;
    scenario->allocated = (outcome.ran_out ? trial->unlimited : outcome).allocated;
    if (!knows_room(subject))
        scenario->verdict = VERDICT_NO_CAPACITY;
    else if (outcome.ran_out)
        scenario->verdict = within(trial, times(subject->most_room, 1 + error)).ran_out
                                ? VERDICT_FAILS
                                : VERDICT_TOO_CLOSE;
    else if (!surely_fits(trial, subject, error) || !fits_at_worst(subject, change, error))
        scenario->verdict = VERDICT_TOO_CLOSE;
    else
        scenario->verdict = subject->is_partial ? VERDICT_GETS_PAST : VERDICT_FITS;
}

const char *scenario_try(struct scenario *scenario, const struct subject *subject,
                         const struct change *change)
{
    struct trial trial;
    const char *refusal;

    if ((changes_batch(change) || change->edit) && !subject->knows_batch)
        return "its stacks show no layer of a model, so its tensors cannot be told apart";
    trial.script = script_copy(subject->script);
    if (!(refusal = apply(&trial.script, change, false))) {
        scenario->method = change->edit || changes_batch(change) ? METHOD_ESTIMATE : METHOD_REPLAY;
        trial.is_unchanged =
            scenario->method == METHOD_REPLAY &&
            allocator_settings_equal(&trial.script.settings, &subject->script->settings);
        trial.unlimited = replay(&trial.script, UNLIMITED, trial.is_unchanged);
        scenario->error = error_of(subject, change, trial.is_unchanged);
        if (!trial.is_unchanged &&
            (trial.script.tie_rule == TIE_LOWEST || subject->script->settings.is_expandable))
            scenario->error += replay_spread(&trial.script);
        scenario->error = scenario->error < LARGEST_ERROR ? scenario->error : LARGEST_ERROR;
        judge(scenario, &trial, subject, change);
    }
    script_free_copy(&trial.script);
    return refusal;
}
