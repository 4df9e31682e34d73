#include "tracker/ledger/totals/measurements.h"

#include "tracker/base/inlining.h"
#include "tracker/ledger/totals/timeline.h"

/* A report's copy of a device is none of theirs. */
static struct measurement *measurements_of(const struct ledger *ledger, const struct device *device)
{
    return ledger->devices[device->id] == device ? ledger->measurements : NULL;
}

static uint64_t advance(struct measurement *measurement, const struct device *device, uint64_t time)
{
    return measurement->origin +
           timeline_advance(&measurement->devices[device->id].timeline, device,
                            time > measurement->origin ? time - measurement->origin : 0);
}

static void note_top(struct measurement *measurement, const struct device *device)
{
    struct measurement_device *seen = &measurement->devices[device->id];

    for (enum measure measure = 0; measure < MEASURES; measure++) {
        uint64_t current = device->gauges[measure].current;

        raise_to(&seen->peak[measure], current);
        raise_to(&seen->timeline.highest[seen->timeline.last][measure], current);
    }
}

uint64_t measurements_advance(const struct ledger *ledger, const struct device *device,
                              uint64_t time)
{
    uint64_t first_end = UINT64_MAX;

    for (struct measurement *measurement = measurements_of(ledger, device); measurement;
         measurement = measurement->next) {
        uint64_t end = advance(measurement, device, time);

        first_end = end < first_end ? end : first_end;
    }
    return first_end;
}

RARE void measurements_note_top(const struct ledger *ledger, const struct device *device)
{
    for (struct measurement *measurement = measurements_of(ledger, device); measurement;
         measurement = measurement->next)
        note_top(measurement, device);
}

void measurement_open(struct ledger *ledger, struct measurement *measurement, uint64_t time)
{
    measurement->origin = time;
    measurement->position = ledger->events;
    measurement->next = ledger->measurements;
    ledger->measurements = measurement;
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        struct device *device = ledger->devices[id];

        if (!device)
            continue;
        for (enum measure measure = 0; measure < MEASURES; measure++)
            measurement->devices[id].at_start[measure] = device->gauges[measure].current;
        note_top(measurement, device);
        device->span_end = 0; /* so that the next change advances the measurement too */
    }
}

bool measurement_close(struct ledger *ledger, struct measurement *measurement, uint64_t time)
{
    struct measurement **link = &ledger->measurements;

    while (*link && *link != measurement)
        link = &(*link)->next;
    if (!*link)
        return false;
    *link = measurement->next;
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        if (ledger->devices[id]) {
            note_top(measurement, ledger->devices[id]);
            advance(measurement, ledger->devices[id], time);
        }
    }
    return true;
}
