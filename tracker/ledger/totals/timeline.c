#include "tracker/ledger/totals/timeline.h"

#define FIRST_SPAN_LENGTH UINT64_C(10000)

static void double_spans(struct timeline *timeline)
{
    for (size_t span = 0; span < TIMELINE_SPANS; span++) {
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            uint64_t value = timeline->highest[span][measure];

            timeline->highest[span][measure] = 0;
            raise_to(&timeline->highest[span / 2][measure], value);
        }
    }
    timeline->span_length *= 2;
    timeline->last /= 2;
}

uint64_t timeline_advance(struct timeline *timeline, const struct device *device, uint64_t time)
{
    if (!timeline->span_length)
        timeline->span_length = FIRST_SPAN_LENGTH;
    while (time / timeline->span_length >= TIMELINE_SPANS)
        double_spans(timeline);
    for (;; timeline->last++) {
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            uint64_t current = device->gauges[measure].current;

            if (current >= device->never_mapped_bytes)
                raise_to(&timeline->highest[timeline->last][measure],
                         current - device->never_mapped_bytes);
        }
        if (timeline->last >= time / timeline->span_length)
            break;
    }
    return (timeline->last + 1) * timeline->span_length;
}
