#include "tracker/ledger/totals/peaks.h"

#include <string.h>

/* A share is one part in so many. */
enum {
    LEAST_FALL = 1 << 20,
    LEAST_FALL_SHARE = 32, /* of the peak itself */
    LEAST_FALL_SHARE_IN_STEP = 3,
    LEAST_RISE_SHARE = 4,   /* by which the next one is higher */
    LEAST_SHOWN_SHARE = 200 /* of the device's peak */
};

static uint64_t fall_of(const struct earlier_peak *peak)
{
    return peak->bytes - peak->fell_to;
}

/* A forward pass climbs by stairs, with a dip after each layer. */
static bool fell_far(const struct ledger *ledger, uint64_t bytes, uint64_t fall,
                     bool outlasted_step)
{
    bool may_be_stair = ledger->phases.passes && !outlasted_step;

    return fall >= LEAST_FALL &&
           fall >= bytes / (may_be_stair ? LEAST_FALL_SHARE_IN_STEP : LEAST_FALL_SHARE);
}

bool peaks_standing_stands_out(const struct ledger *ledger, const struct device *device)
{
    const struct gauge *gauge = &device->gauges[ALLOCATED];

    return !device->peaks.is_stair &&
           fell_far(ledger, gauge->peak, gauge->peak - device->peaks.lowest,
                    ledger->steps > gauge->peak_step);
}

/* When there is no room, the one that fell least goes. */
static void choose(struct peaks_view *chosen, const struct earlier_peak *peak)
{
    struct earlier_peak *least = chosen->items, *end = chosen->items + chosen->count;

    if (chosen->count == MOST_EARLIER_PEAKS) {
        for (struct earlier_peak *other = least; other < end; other++)
            least = fall_of(other) < fall_of(least) ? other : least;
        if (fall_of(peak) < fall_of(least))
            return;
        memmove(least, least + 1, (size_t)(end - least - 1) * sizeof *least);
        chosen->count--;
    }
    chosen->items[chosen->count++] = *peak;
}

/* Only a peak that the next one clearly passes counts: a steady loop once, slow growth never. */
static void judge(struct peaks_view *chosen, const struct earlier_peak *peak, uint64_t next)
{
    if (peak->bytes && next - peak->bytes >= peak->bytes / LEAST_RISE_SHARE)
        choose(chosen, peak);
}

void peaks_note_top(const struct ledger *ledger, struct device *device)
{
    const struct gauge *gauge = &device->gauges[ALLOCATED];
    struct peaks_books *books = &device->peaks;
    bool is_later = gauge->rise_time > gauge->peak_time ||
                    (device->never_mapped && device->never_mapped_time > gauge->peak_time);

    if (!gauge_is_above_peak(gauge))
        return;
    /* A small dip is part of the climb. So is one in a single tick, where no time can point. */
    if (is_later && peaks_standing_stands_out(ledger, device)) {
        judge(&books->chosen, &books->previous, gauge->peak);
        books->previous = (struct earlier_peak){gauge->peak, gauge->peak_time, books->lowest,
                                                .outlasted_step = ledger->steps > gauge->peak_step};
        if (books->standing.sites.count)
            books->previous.contents = books->standing;
    }
    books->lowest = gauge->current;
    books->standing.sites.count = 0;
    books->is_stair = false;
}

struct peaks_view peaks_chosen(const struct ledger *ledger, const struct device *device)
{
    uint64_t highest = device->gauges[ALLOCATED].peak;
    struct peaks_view chosen = device->peaks.chosen, kept = {0};

    judge(&chosen, &device->peaks.previous, highest);
    for (size_t i = 0; i < chosen.count; i++) {
        const struct earlier_peak *peak = &chosen.items[i];

        if (fell_far(ledger, peak->bytes, fall_of(peak), peak->outlasted_step) &&
            fall_of(peak) >= highest / LEAST_SHOWN_SHARE)
            kept.items[kept.count++] = *peak;
    }
    return kept;
}
