#include "tools/export/pytorch/pickle.h"

#include "tracker/base/escape.h"

enum {
    PROTOCOL = 0x80,
    INTEGER_1 = 'K',
    INTEGER_4 = 'J',
    LONG_INTEGER = 0x8a,
    STRING = 'X',
    PUT_4 = 'r',
    GET_1 = 'h',
    GET_4 = 'j',
};

static void add_bytes(struct pickle *pickle, uint64_t value, unsigned count)
{
    uint8_t bytes[sizeof value + 1] = {0};

    for (unsigned i = 0; i < sizeof value; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
    buffer_add(&pickle->bytes, bytes, count);
}

static void add(struct pickle *pickle, uint8_t code, uint64_t operand, unsigned bytes)
{
    add_bytes(pickle, code | operand << 8, 1 + bytes);
}

void pickle_start(struct pickle *pickle)
{
    add(pickle, PROTOCOL, 2, 1);
}

void pickle_code(struct pickle *pickle, enum pickle_code code)
{
    add(pickle, (uint8_t)code, 0, 0);
}

void pickle_dictionary(struct pickle *pickle)
{
    pickle_code(pickle, PICKLE_DICTIONARY);
    pickle_code(pickle, PICKLE_MARK);
}

void pickle_number(struct pickle *pickle, uint64_t number)
{
    if (number <= UINT8_MAX) {
        add(pickle, INTEGER_1, number, 1);
    } else if (number <= INT32_MAX) {
        add(pickle, INTEGER_4, number, 4);
    } else {
        unsigned bytes = (unsigned)(64 - __builtin_clzll(number)) / 8 + 1; /* with a sign bit */

        add(pickle, LONG_INTEGER, bytes, 1);
        add_bytes(pickle, number, bytes);
    }
}

void pickle_text(struct pickle *pickle, const char *text)
{
    size_t length = 0, step;
    uint32_t character;

    for (const char *at = text; *at; at += step ? step : 1)
        length += (step = utf8_decode(at, &character)) ? step : sizeof "\\xNN" - 1;
    add(pickle, STRING, length, 4);
    for (const char *at = text; *at; at += step ? step : 1) {
        if ((step = utf8_decode(at, &character)))
            buffer_add(&pickle->bytes, at, step);
        else
            buffer_format(&pickle->bytes, "\\x%02x", (unsigned char)*at);
    }
}

void pickle_word(struct pickle *pickle, const char *word)
{
    if (pickle_recall(pickle, (uintptr_t)word, 0))
        return;
    pickle_text(pickle, word);
    pickle_remember(pickle, (uintptr_t)word, 0);
}

void pickle_keep(struct pickle *pickle)
{
    add(pickle, PUT_4, pickle->slots++, 4);
}

void pickle_fetch(struct pickle *pickle, uint32_t slot)
{
    if (slot <= UINT8_MAX)
        add(pickle, GET_1, slot, 1);
    else
        add(pickle, GET_4, slot, 4);
}

void pickle_forget(struct pickle *pickle, uint32_t slot)
{
    table_free(&pickle->memo);
    pickle->slots = slot;
}

void pickle_remember(struct pickle *pickle, uint64_t key, uint32_t tag)
{
    pickle_keep(pickle);
    pickle->bytes.failed |= !table_put(&pickle->memo, key, tag, pickle->slots);
}

bool pickle_recall(struct pickle *pickle, uint64_t key, uint32_t tag)
{
    uint32_t slot = table_get(&pickle->memo, key, tag);

    if (slot)
        pickle_fetch(pickle, slot - 1);
    return slot;
}
