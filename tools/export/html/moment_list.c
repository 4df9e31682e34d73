#include "tools/export/html/moment_list.h"

#include "tools/common/fail.h"
#include "tools/common/known_roles.h"
#include "tools/export/html/last_failure.h"
#include "tracker/analysis/breakdown.h"
#include "tracker/base/sort.h"
#include "tracker/render/breakdown.h"

enum {
    MOST_MOMENTS = 6000,
    ENOUGH_FOR_A_SHAPE = 600, /* up to so many, the timeline comes before the sites */
    USUAL_CHANGES = 200       /* of sites, from one moment to the next */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static size_t bytes_of_a_moment(const struct report_device *device)
{
    size_t roles = device_has_roles(device) ? ROLES + 1 : 0; /* with their key */

    return MOMENT_BYTES + BAND_BYTES * (least(device->owners.count, MOST_OWNERS + 1) + 1 + roles);
}

static bool fits(const struct track *track, const struct report_device *device, size_t count,
                 size_t room)
{
    size_t bare = count * bytes_of_a_moment(device);
    uint64_t changes = least(track->changes, count * least(device->accounts.count, USUAL_CHANGES));

    return (count <= ENOUGH_FOR_A_SHAPE && bare <= room / 3 * 2) ||
           (count <= MOST_MOMENTS &&
            bare + changes * (CHANGE_BYTES + REMOVAL_BYTES) <= room / 4 * 3);
}

/* What is above a peak is something that the ledger took back, such as a probe of how much fits. */
static void add_instant(struct moment_list *list, const struct report_device *device,
                        struct instant instant)
{
    if (instant.bytes[RESERVED] <= device->gauges[RESERVED].peak &&
        instant.bytes[ALLOCATED] <= device->gauges[ALLOCATED].peak)
        die_unless(vector_push(&list->moments, (struct chosen_moment){instant, FROM_LEDGER}));
}

static void add_track(struct moment_list *list, const struct first_pass *pass, struct track *track,
                      const struct report_device *device, size_t room)
{
    struct instants chosen = {0};

    for (uint64_t spans = track->most_spans;; spans /= 2) {
        track_choose_instants(track, spans, &chosen);
        if (spans <= 1 || fits(track, device, chosen.list.count, room))
            break;
    }
    vector_each (instant, &chosen.list)
        add_instant(list, device, *instant);
    vector_free(&chosen.list);
    if (track->reserved_peak.bytes[RESERVED] == device->gauges[RESERVED].peak)
        add_instant(list, device, track->reserved_peak);
    vector_each (failure, &pass->failures) {
        if (failure->device == track->device)
            add_instant(list, device, failure->instant);
    }
}

/* A summary has only the highest totals of each span. Its moments are put in order by time. */
static void add_timeline(struct moment_list *list, const struct report_device *device,
                         uint64_t duration, size_t room)
{
    const struct timeline *timeline = &device->timeline;
    uint64_t spans = least(timeline->last + 1, TIMELINE_SPANS);
    uint64_t stride = spans * bytes_of_a_moment(device) / (room / 2 + 1) + 1;

    for (uint64_t first = 0; first < spans; first += stride) {
        struct instant instant = {.time = least(first * timeline->span_length, duration)};

        instant.position = instant.time;
        for (uint64_t span = first; span < least(first + stride, spans); span++) {
            for (enum measure measure = 0; measure < MEASURES; measure++) {
                uint64_t bytes =
                    least(timeline->highest[span][measure], device->gauges[measure].peak);

                if (bytes > instant.bytes[measure])
                    instant.bytes[measure] = bytes;
            }
        }
        die_unless(vector_push(&list->moments, (struct chosen_moment){instant, FROM_TIMELINE}));
    }
}

static void add_reported(struct moment_list *list, enum moment moment, uint64_t position,
                         uint64_t time)
{
    die_unless(vector_push(&list->moments,
                           (struct chosen_moment){{.position = position, .time = time}, moment}));
}

/* It goes with the last of the request's tries, whose view has the time of the first. Totals that
 * began before it, and outlasted it, still come first. */
static void add_failure(struct moment_list *list, const struct first_pass *pass,
                        struct report *report, uint64_t time)
{
    uint64_t position = pass->ledger ? last_failure_position(report, pass->ledger) : time + 1;

    vector_each (failure, &pass->failures)
        time = failure->position == position ? failure->time : time;
    vector_each (moment, &list->moments) {
        if (moment->instant.time < time && moment->instant.position > position)
            moment->instant.position = position;
    }
    die_unless(vector_push(
        &list->moments, (struct chosen_moment){{.position = position, .time = time}, AT_FAILURE}));
}

static int in_order(const void *first, const void *second)
{
    const struct chosen_moment *a = first, *b = second;

    if (a->instant.position != b->instant.position)
        return ORDER(a->instant.position, b->instant.position);
    return a->source != b->source ? ORDER(a->source, b->source)
                                  : ORDER(a->instant.time, b->instant.time);
}

void moment_list_choose(struct moment_list *list, struct first_pass *pass, struct loaded *loaded,
                        const struct report_device *device, size_t room)
{
    uint64_t duration = loaded->report.process.duration, time = 0;
    const struct gauge *gauges = device->gauges;
    const struct report_device *view = last_failure_view(&loaded->report, device);

    if (trace_is_summary(loaded->trace)) {
        add_timeline(list, device, duration, room);
        for (enum moment peak = 0; peak < MOMENTS; peak++)
            add_reported(list, peak, gauges[peak].peak_time + 1, gauges[peak].peak_time);
    } else {
        vector_each (track, &pass->tracks) {
            if (device->accounts.count && device->accounts.items->key.device == track->device)
                add_track(list, pass, track, device, room);
        }
        add_reported(list, AT_ALLOCATED_PEAK, device->peak_position, gauges[ALLOCATED].peak_time);
    }
    if (view)
        add_failure(list, pass, &loaded->report, view->gauges[ALLOCATED].peak_time);
    add_reported(list, NOW, UINT64_MAX, duration);
    vector_sort(&list->moments, in_order);
    vector_each (moment, &list->moments)
        time = moment->instant.time = moment->instant.time > time ? moment->instant.time : time;
    list->room_for_sites = room - least(room, list->moments.count * bytes_of_a_moment(device));
}
