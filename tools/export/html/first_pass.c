#include "tools/export/html/first_pass.h"

#include "tools/common/fail.h"
#include "tracker/analysis/findings/oom/failures.h"
#include "tracker/base/inlining.h"
#include "tracker/base/sort.h"
#include "tracker/ledger/oom/failures.h"

enum {
    MOST_SPANS = 4096,
    MOST_MARKS = 400,
    ROOM_FOR_A_MARK = 1024
};

static void join(struct track_span *span, const struct track_span *next)
{
    span->last = next->last;
    if (next->lowest.bytes[ALLOCATED] < span->lowest.bytes[ALLOCATED])
        span->lowest = next->lowest;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        if (next->highest[measure].bytes[measure] > span->highest[measure].bytes[measure])
            span->highest[measure] = next->highest[measure];
    }
}

static bool belongs(const struct track *track, const struct track_span *span, uint64_t number,
                    uint64_t time)
{
    return !((span->number ^ number) >> track->change_bits) &&
           !((span->first.time ^ time) >> track->time_bits);
}

static void fit_spans(struct track *track)
{
    unsigned before = track->change_bits + track->time_bits;
    size_t kept = 0;

    while (track->changes >> track->change_bits > track->most_spans)
        track->change_bits++;
    while (track->latest.time >> track->time_bits > track->most_spans / 2 + 1)
        track->time_bits++;
    if (track->change_bits + track->time_bits == before)
        return;
    vector_each (span, &track->spans) {
        if (kept && belongs(track, &track->spans.items[kept - 1], span->number, span->first.time))
            join(&track->spans.items[kept - 1], span);
        else
            track->spans.items[kept++] = *span;
    }
    track->spans.count = kept;
}

static void keep_latest(struct track *track)
{
    const struct instant *now = &track->latest;
    struct track_span alone = {track->changes++, *now, *now, *now, {*now, *now}};
    size_t count = track->spans.count;

    if (count && belongs(track, &track->spans.items[count - 1], alone.number, now->time)) {
        join(&track->spans.items[count - 1], &alone);
        return;
    }
    die_unless(vector_push(&track->spans, alone));
    fit_spans(track);
}

/* Such as a segment, which counts as in use until its first tensor is seen. */
static bool was_taken_back(const struct gauge *gauge, uint64_t before)
{
    return before > gauge->current && before > gauge->peak;
}

static void follow(struct track *track, const struct ledger *ledger)
{
    const struct gauge *gauges = ledger->devices[track->device]->gauges;
    struct instant *latest = &track->latest;

    if (gauges[RESERVED].current != latest->bytes[RESERVED] ||
        gauges[ALLOCATED].current != latest->bytes[ALLOCATED]) {
        if (gauges[RESERVED].peak > track->reserved_peak.bytes[RESERVED] &&
            gauges[RESERVED].peak == latest->bytes[RESERVED])
            track->reserved_peak = *latest;
        if (!was_taken_back(&gauges[RESERVED], latest->bytes[RESERVED]) &&
            !was_taken_back(&gauges[ALLOCATED], latest->bytes[ALLOCATED]))
            keep_latest(track);
        latest->time = ledger->time;
        latest->bytes[RESERVED] = gauges[RESERVED].current;
        latest->bytes[ALLOCATED] = gauges[ALLOCATED].current;
    }
    latest->position = ledger->events;
}

/* A retry has made them good. */
RARE static void drop_failures(struct first_pass *pass, const struct withdrawal *withdrawal)
{
    size_t kept = 0;

    vector_each (failure, &pass->failures) {
        if (!withdrawal_covers(withdrawal, failure->number, failure->position))
            pass->failures.items[kept++] = *failure;
    }
    pass->failures.count = kept;
    if (!kept)
        pass->failure_stride = 1;
}

/* When there are too many, every other one goes. */
RARE static void note_failure(struct first_pass *pass, const struct ledger *ledger,
                              const struct event *event)
{
    const struct device *device = ledger->devices[event->device];
    struct failure_mark failure = {.time = ledger->time,
                                   .bytes = event->size,
                                   .number = failures_number_of_last_event(ledger),
                                   .position = ledger->events,
                                   .device = event->device};

    if (!device || event->device == DEVICE_PINNED || !failure.number ||
        pass->failures_seen++ % pass->failure_stride)
        return;
    failure.backend = device->backend;
    failure.index = device->index;
    vector_each (track, &pass->tracks) {
        if (track->device == event->device)
            failure.instant = track->latest;
    }
    die_unless(vector_push(&pass->failures, failure));
    if (pass->failures.count <= pass->most_marks)
        return;
    pass->failure_stride *= 2;
    pass->failures.count = (pass->failures.count + 1) / 2;
    for (size_t i = 1; i < pass->failures.count; i++)
        pass->failures.items[i] = pass->failures.items[2 * i];
}

static int earliest_first(const void *first, const void *second)
{
    const struct scope_mark *a = first, *b = second;

    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->depth, b->depth);
}

static int longest_first(const void *first, const void *second)
{
    const struct scope_mark *a = first, *b = second;
    int order = ORDER(b->end - b->start, a->end - a->start);

    return order ? order : earliest_first(a, b);
}

static void keep_longest_scopes(struct first_pass *pass)
{
    const struct scope_mark *dropped;

    if (pass->scopes.count <= pass->most_marks)
        return;
    vector_sort(&pass->scopes, longest_first);
    pass->scopes.count = pass->most_marks;
    dropped = &pass->scopes.items[pass->most_marks];
    pass->shortest_scope = dropped->end - dropped->start + 1;
}

static void close_scopes(struct first_pass *pass, uint32_t depth)
{
    while (pass->open_count > depth) {
        struct scope_mark scope = pass->open[--pass->open_count];

        scope.end = pass->scope_seen;
        if (scope.end - scope.start >= pass->shortest_scope)
            die_unless(vector_push(&pass->scopes, scope));
        if (pass->scopes.count >= 2 * pass->most_marks)
            keep_longest_scopes(pass);
    }
}

static void enter_scope(struct first_pass *pass, const struct ledger *ledger, uint32_t scope)
{
    uint32_t path[8 * DEEPEST_SCOPE], length = 0;

    pass->scope = scope;
    for (; scope && length < COUNT_OF(path); scope = catalog_scope(ledger->catalog, scope).parent)
        path[length++] = scope;
    close_scopes(pass, length);
    for (uint32_t depth = 0; depth < length && depth < DEEPEST_SCOPE; depth++) {
        uint32_t id = path[length - 1 - depth];

        if (depth < pass->open_count && pass->open[depth].id == id)
            continue;
        close_scopes(pass, depth);
        pass->open[pass->open_count++] = (struct scope_mark){ledger->time, 0, id, depth};
    }
}

static void see(void *argument, const struct ledger *ledger, const struct event *event)
{
    struct first_pass *pass = argument;
    const struct withdrawal *withdrawals;

    pass->ledger = ledger;
    for (size_t i = failures_withdrawn_by_last_event(ledger, &withdrawals); i--;)
        drop_failures(pass, &withdrawals[i]);
    if (!pass->is_tracked[event->device] && ledger->devices[event->device]) {
        pass->is_tracked[event->device] = true;
        die_unless(vector_push(&pass->tracks, (struct track){.device = event->device,
                                                             .most_spans = pass->most_spans}));
    }
    vector_each (track, &pass->tracks)
        follow(track, ledger);
    if ((event->type == EVENT_ALLOC && event->device != DEVICE_PINNED) ||
        event->type == EVENT_TENSOR) {
        if (event->scope != pass->scope)
            enter_scope(pass, ledger, event->scope);
        pass->scope_seen = ledger->time;
    } else if (event->type == EVENT_FAILED || event->type == EVENT_GAVE_UP ||
               event->type == EVENT_NO_ROOM) {
        note_failure(pass, ledger, event);
    }
}

static void drop_forgiven(struct first_pass *pass, const struct report *report)
{
    vector_each (failure, &pass->ledger->oom.failures) {
        struct withdrawal tries = withdrawal_of_tries(failure);

        if (oom_forgives_tries(report, failure))
            drop_failures(pass, &tries);
    }
}

bool first_pass_load(struct first_pass *pass, struct loaded *loaded, const char *path, size_t room)
{
    size_t marks = room / ROOM_FOR_A_MARK + 2, spans = room / MOMENT_BYTES + 1;
    bool is_read;

    *pass = (struct first_pass){.most_marks = marks < MOST_MARKS ? marks : MOST_MARKS,
                                .most_spans = spans < MOST_SPANS ? spans : MOST_SPANS,
                                .is_tracked[DEVICE_PINNED] = true,
                                .failure_stride = 1};
    tensor_roles_start(&pass->roles);
    is_read =
        load_watching(loaded, path, (struct trace_watcher){see, pass}, ADD_LINES_AND_FUNCTIONS);
    tensor_roles_finish(&pass->roles, is_read ? pass->ledger : NULL);
    if (!is_read)
        return false;
    if (pass->ledger)
        drop_forgiven(pass, &loaded->report);
    vector_each (track, &pass->tracks)
        keep_latest(track);
    close_scopes(pass, 0);
    keep_longest_scopes(pass);
    vector_sort(&pass->scopes, earliest_first);
    return true;
}

static int by_position(const void *first, const void *second)
{
    return ORDER(((const struct instant *)first)->position,
                 ((const struct instant *)second)->position);
}

/* Both ends of a rest are kept, or the high before it would seem to last. */
static bool rests_between(const struct track *track, const struct track_span *span,
                          const struct track_span *next)
{
    return next->first.time - span->last.time >= UINT64_C(1) << track->time_bits >> 1;
}

void track_choose_instants(struct track *track, uint64_t most_spans, struct instants *chosen)
{
    track->most_spans = most_spans;
    fit_spans(track);
    chosen->list.count = 0;
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct track_span *span = &track->spans.items[i];
        struct instant few[5] = {span->lowest, span->highest[ALLOCATED]};
        size_t count = 2;

        if (span->highest[RESERVED].bytes[RESERVED] > span->highest[ALLOCATED].bytes[RESERVED])
            few[count++] = span->highest[RESERVED];
        if (!i || rests_between(track, span - 1, span))
            few[count++] = span->first;
        if (i + 1 == track->spans.count || rests_between(track, span, span + 1))
            few[count++] = span->last;
        sort(few, count, sizeof *few, by_position);
        for (size_t j = 0; j < count; j++)
            die_unless((j && few[j].position == few[j - 1].position) ||
                       vector_push(&chosen->list, few[j]));
    }
}

void first_pass_free(struct first_pass *pass)
{
    vector_each (track, &pass->tracks)
        vector_free(&track->spans);
    vector_free(&pass->tracks);
    vector_free(&pass->failures);
    vector_free(&pass->scopes);
    vector_free(&pass->roles.by_birth);
}
