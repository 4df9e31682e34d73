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
static bool stands_out(const struct ledger *ledger, const struct earlier_peak *peak)
{
    bool may_be_stair = ledger->phases.passes && !peak->outlasted_step;

    return fall_of(peak) >= LEAST_FALL &&
           fall_of(peak) >=
               peak->bytes / (may_be_stair ? LEAST_FALL_SHARE_IN_STEP : LEAST_FALL_SHARE);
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
    struct earlier_peak passed = {gauge->peak, gauge->peak_time, books->lowest,
                                  .outlasted_step = ledger->steps > gauge->peak_step};
    bool is_later = gauge->rise_time > passed.time ||
                    (device->never_mapped && device->never_mapped_time > passed.time);

    if (!gauge_is_above_peak(gauge))
        return;
    books->lowest = gauge->current;
    /* A small dip is part of the climb. So is one in a single tick, where no time can point. */
    if (!is_later || !stands_out(ledger, &passed))
        return;
    judge(&books->chosen, &books->previous, passed.bytes);
    books->previous = passed;
}

struct peaks_view peaks_chosen(const struct ledger *ledger, const struct device *device)
{
    uint64_t highest = device->gauges[ALLOCATED].peak;
    struct peaks_view chosen = device->peaks.chosen, kept = {0};

    judge(&chosen, &device->peaks.previous, highest);
    for (size_t i = 0; i < chosen.count; i++) {
        if (stands_out(ledger, &chosen.items[i]) &&
            fall_of(&chosen.items[i]) >= highest / LEAST_SHOWN_SHARE)
            kept.items[kept.count++] = chosen.items[i];
    }
    return kept;
}
