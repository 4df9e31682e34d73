/* Numbers and strings in a chunk. */
#ifndef TRACKER_TRACE_WIRE_H
#define TRACKER_TRACE_WIRE_H

#include <stdint.h>

#include "tracker/base/buffer.h"

enum {
    LONGEST_VARINT = 10
};

struct wire {
    struct buffer *out; /* NULL when reading */
    const uint8_t *at, *end;
    bool bad;     /* the bytes ran out or made no sense; what is read from then on is 0 */
    bool skipped; /* something of a later release's was passed over */
};

static inline uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint64_t wire_fail(struct wire *wire)
{
    wire->bad = true;
    wire->at = wire->end;
    return 0;
}

static inline void wire_skip_rest(struct wire *wire)
{
    wire->skipped = true;
    wire->at = wire->end;
}

static inline uint64_t wire_get(struct wire *wire)
{
    uint64_t value = 0;

    for (unsigned shift = 0; wire->at < wire->end && shift < 64; shift += 7) {
        uint8_t byte = *wire->at++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return wire_fail(wire);
}

/* Writes `value` and returns it, or reads a number that must not be above `most`. */
static inline uint64_t wire_number(struct wire *wire, uint64_t value, uint64_t most)
{
    uint8_t bytes[LONGEST_VARINT];

    if (!wire->out)
        return (value = wire_get(wire)) > most ? wire_fail(wire) : value;
    buffer_add(wire->out, bytes, (size_t)(varint_put(bytes, value) - bytes));
    return value;
}

/* Likewise for bytes; NULL when there are too few. */
static inline const void *wire_bytes(struct wire *wire, const void *data, size_t length)
{
    if (wire->out) {
        buffer_add(wire->out, data, length);
        return data;
    }
    if (length > (size_t)(wire->end - wire->at)) {
        wire_fail(wire);
        return NULL;
    }
    wire->at += length;
    return wire->at - length;
}

#endif
