#include "tracker/trace/codec.h"

#include <string.h>

/* An event's first byte. */
enum {
    ADDRESS_BITS = 3,
    HAS_SIZE = 1 << 2, /* in units of GRAIN */
    HAS_STACK = 1 << 3,
    HAS_MASK = 1 << 4,
    TIME_SHIFT = 5,
    TIME_FOLLOWS = 7,
};
enum address_form {
    AS_GUESSED,
    FROM_TABLE,
    STEP_IN_GRAINS,
    STEP_IN_BYTES
};
enum {
    GRAIN = 512
};

/* The fields that a mask can bring, in the order of its bits. Here alone a field stands for its
 * whole slot of struct event, whatever that means for the event's type. */
/* clang-format off */
#define RARE_FIELDS(X) \
    X(0, type) X(1, flags) X(2, lag) X(3, size) X(4, scope) \
    X(5, parent) X(6, space) X(7, device) X(8, kind) X(9, handle) X(10, marks)
/* clang-format on */
enum {
    RAW_SIZE = 1 << 3,
    KNOWN_BITS = 11
};

/* Part of the format: it must never change. */
static size_t slot_of(uint64_t key, size_t slots)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 40) & (slots - 1);
}

static struct event *guess_of(struct codec *codec)
{
    uint64_t key =
        ((uint64_t)codec->stacks[0] * 1000003 + codec->stacks[1]) * 1009 + codec->since_stack;

    return &codec->guesses[slot_of(key, CODEC_CONTEXTS)];
}

static void move_on(struct codec *codec, uint32_t stack)
{
    codec->since_stack = stack || codec->since_stack == 1008 ? 0 : codec->since_stack + 1;
    if (stack) {
        codec->stacks[1] = codec->stacks[0];
        codec->stacks[0] = stack;
    }
}

static void learn_address(struct codec *codec, uint64_t address)
{
    codec->addresses[slot_of(address, CODEC_ADDRESSES)] = codec->last_new_address = address;
}

static uint8_t *pack_address(struct codec *codec, uint64_t address, uint8_t *first, uint8_t *at)
{
    size_t slot = slot_of(address, CODEC_ADDRESSES);
    int64_t step = (int64_t)(address - codec->last_new_address);

    if (codec->addresses[slot] == address) {
        *first |= FROM_TABLE;
        *at++ = (uint8_t)slot;
        *at++ = (uint8_t)(slot >> 8);
        return at;
    }
    *first |= step % GRAIN ? STEP_IN_BYTES : STEP_IN_GRAINS;
    step /= step % GRAIN ? 1 : GRAIN;
    learn_address(codec, address);
    return varint_put(at, (uint64_t)step << 1 ^ (step < 0 ? UINT64_MAX : 0));
}

/* Compares the rare fields but the size in a few words, as the later ones lie side by side. */
static bool rare_fields_agree(const struct event *event, const struct event *guess)
{
    return event->handle == guess->handle &&
           !memcmp(&event->scope, &guess->scope, sizeof *event - offsetof(struct event, scope));
}

uint8_t *codec_pack(struct codec *codec, const struct event *event, uint8_t *at)
{
    struct event *guess = guess_of(codec);
    uint64_t now = event->time / 1000;
    uint64_t passed = now > codec->microseconds ? now - codec->microseconds : 0;
    uint8_t *start = at++;
    uint8_t first = (uint8_t)((passed < TIME_FOLLOWS ? passed : TIME_FOLLOWS) << TIME_SHIFT);
    unsigned mask = event->size != guess->size ? RAW_SIZE : 0;

    if (passed >= TIME_FOLLOWS)
        at = varint_put(at, passed - TIME_FOLLOWS);
    codec->microseconds += passed;
    if (event->address != guess->address)
        at = pack_address(codec, event->address, &first, at);
    if (!rare_fields_agree(event, guess)) {
#define X(bit, field) mask |= (unsigned)(event->field != guess->field) << (bit);
        RARE_FIELDS(X)
#undef X
    }
    if (mask & RAW_SIZE && event->size % GRAIN == 0) {
        mask &= ~(unsigned)RAW_SIZE;
        first |= HAS_SIZE;
        at = varint_put(at, event->size / GRAIN);
    }
    if (event->stack != guess->stack) {
        first |= HAS_STACK;
        at = varint_put(at, event->stack);
    }
    if (mask) {
        first |= HAS_MASK;
        at = varint_put(at, mask);
#define X(bit, field) at = mask >> (bit)&1 ? varint_put(at, event->field) : at;
        RARE_FIELDS(X)
#undef X
    }
    *start = first;
    *guess = *event;
    move_on(codec, event->stack);
    return at;
}

static inline uint64_t unpack_address(struct codec *codec, struct wire *wire,
                                      enum address_form form)
{
    uint64_t step;

    if (form == FROM_TABLE) {
        const uint8_t *slot = wire_bytes(wire, NULL, 2);

        return slot ? codec->addresses[(slot[0] | slot[1] << 8) % CODEC_ADDRESSES] : 0;
    }
    step = wire_get(wire);
    step = step >> 1 ^ -(step & 1);
    learn_address(codec, codec->last_new_address + step * (form == STEP_IN_GRAINS ? GRAIN : 1));
    return codec->last_new_address;
}

/* Whether a byte follows is a coin's toss, so the usual case has no branch on it. */
static inline uint64_t unpack_time(struct wire *wire, unsigned start)
{
    unsigned follows = start == TIME_FOLLOWS;
    unsigned more = (wire->at < wire->end ? *wire->at : 0x80u) & -follows;

    if (more >= 0x80)
        return start + wire_get(wire);
    wire->at += follows;
    return start + more;
}

static inline void unpack_rare_fields(struct wire *wire, struct event *event)
{
    uint64_t mask = wire_get(wire);

#define X(bit, field)    \
    if (mask >> (bit)&1) \
        event->field = (__typeof__(event->field))wire_get(wire);
    RARE_FIELDS(X)
#undef X
    for (mask >>= KNOWN_BITS; mask; mask &= mask - 1) {
        wire_get(wire);
        wire->skipped = true;
    }
}

size_t codec_unpack(struct codec *codec, struct wire *source, struct event *events, size_t most)
{
    /* A copy, which the compiler can keep in registers. */
    struct wire wire = {.at = source->at, .end = source->end};
    size_t count = 0;

    for (; count < most && wire.at < wire.end; count++) {
        struct event *guess = guess_of(codec), *event = &events[count];
        uint8_t first = *wire.at++;

        *event = *guess;
        codec->microseconds += unpack_time(&wire, first >> TIME_SHIFT);
        event->time = codec->microseconds * 1000;
        if (first & ADDRESS_BITS)
            guess->address = event->address = unpack_address(codec, &wire, first & ADDRESS_BITS);
        if (first & HAS_SIZE)
            guess->size = event->size = wire_get(&wire) * GRAIN;
        if (first & HAS_STACK)
            guess->stack = event->stack = (uint32_t)wire_get(&wire);
        if (first & HAS_MASK) {
            unpack_rare_fields(&wire, event);
            *guess = *event;
        }
        move_on(codec, event->stack);
    }
    source->at = wire.at;
    source->bad |= wire.bad;
    source->skipped |= wire.skipped;
    return count;
}
