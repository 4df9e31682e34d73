#include "tracker/trace/recorder.h"

#include "tracker/trace/format.h"

enum {
    WORTH_A_WRITE = 128 << 10
};

void recorder_start(struct recorder *recorder, void (*hurry)(void))
{
    recorder->hurry = hurry;
    recorder->codec = memory_get(sizeof *recorder->codec);
    recorder->gave_up = !recorder->codec;
}

void recorder_stop(struct recorder *recorder)
{
    memory_put(recorder->codec, sizeof *recorder->codec);
    recorder->codec = NULL;
}

static bool make_room(struct buffer *packed)
{
    size_t needed = packed->length + LONGEST_PACKED_EVENT;

    return needed <= packed->capacity ||
           (needed <= LARGEST_CHUNK && vector_grow(&packed->data, &packed->capacity, needed));
}

void recorder_add(struct recorder *recorder, const struct ledger *ledger, const struct event *event)
{
    const struct device *device = ledger->devices[event->device];
    struct buffer *packed = &recorder->packed;
    size_t before = packed->length;
    struct event plain;
    uint8_t *start;

    if (!make_room(packed)) {
        recorder->gave_up = true;
        recorder_stop(recorder);
        return;
    }
    /* A total that agreed changes nothing, and would take more bytes than all the rest. */
    if ((event->type == EVENT_TENSOR || event->type == EVENT_TENSOR_FREE) &&
        event->flags & FLAG_TOTAL && device && device->framework_bytes == event->total) {
        plain = *event;
        plain.flags &= (uint16_t)~FLAG_TOTAL;
        plain.total = 0;
        event = &plain;
    }
    start = (uint8_t *)packed->data + packed->length;
    packed->length += (size_t)(codec_pack(recorder->codec, event, start) - start);
    if (before < WORTH_A_WRITE && packed->length >= WORTH_A_WRITE)
        recorder->hurry();
}

void recorder_notify(struct recorder *recorder)
{
    if (!recorder->bell && !atomic_exchange(&recorder->bell, 1))
        futex_wake(&recorder->bell);
}
