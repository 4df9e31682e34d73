#include "tracker/trace/section.h"

#include <string.h>

/* Its key is twice its tag, plus one if the number after it is the length of bytes that follow. */
struct field {
    uint64_t tag, number;
    const uint8_t *bytes;
};

static struct field read_field(struct wire *wire)
{
    uint64_t key = wire_get(wire);
    struct field field = {key >> 1, wire_get(wire), NULL};

    if (key & 1)
        field.bytes = wire_bytes(wire, NULL, field.number);
    return field;
}

static void index_fields(struct section *section, struct wire rest)
{
    section->end = rest.end;
    section->present = section->asked = 0;
    while (rest.at < rest.end) {
        const uint8_t *start = rest.at;
        uint64_t tag = read_field(&rest).tag;

        if (tag >= SECTION_TAGS) {
            section->wire->skipped = true;
        } else if (!(section->present >> tag & 1)) {
            section->present |= UINT64_C(1) << tag;
            section->next[tag] = start;
        }
    }
    if (rest.bad)
        wire_fail(section->wire);
}

/* The next field with this tag, or all zeros. */
static struct field take(struct section *section, unsigned tag, bool has_bytes)
{
    struct wire rest = {.end = section->end};

    section->asked |= UINT64_C(1) << tag;
    if (section->wire->bad || !(section->present >> tag & 1))
        return (struct field){0};
    for (rest.at = section->next[tag]; rest.at < rest.end;) {
        struct field field = read_field(&rest);

        section->next[tag] = rest.at;
        if (field.tag == tag && has_bytes == (field.bytes != NULL))
            return field;
        if (field.tag == tag)
            wire_fail(section->wire);
    }
    return (struct field){0};
}

void section_begin(struct section *section, struct wire *wire)
{
    section->wire = wire;
    if (wire->out)
        return;
    index_fields(section, (struct wire){.at = wire->at, .end = wire->end});
    wire->at = wire->end;
}

void section_end(struct section *section)
{
    if (!section_writes(section) && section->present & ~section->asked)
        section->wire->skipped = true;
}

bool section_open(struct section *section, struct section *outer, unsigned tag)
{
    struct field field;

    section->wire = outer->wire;
    if (section_writes(section)) {
        wire_number(section->wire, 2 * tag + 1, 0);
        section->start = section->wire->out->length;
        return true;
    }
    field = take(outer, tag, true);
    index_fields(section, (struct wire){.at = field.bytes,
                                        .end = field.bytes ? field.bytes + field.number : NULL});
    return field.bytes;
}

/* The length is known only now, and goes in front. */
void section_close(struct section *section)
{
    struct buffer *out = section->wire->out;
    size_t length, width;

    section_end(section);
    if (!out)
        return;
    length = out->length - section->start;
    wire_number(section->wire, length, 0);
    if (out->failed)
        return;
    width = out->length - section->start - length;
    memmove(out->data + section->start + width, out->data + section->start, length);
    varint_put((uint8_t *)out->data + section->start, length);
}

uint64_t section_number(struct section *section, unsigned tag, uint64_t value, uint64_t most)
{
    if (!section_writes(section))
        return (value = take(section, tag, false).number) > most ? wire_fail(section->wire) : value;
    if (value) {
        wire_number(section->wire, 2 * (uint64_t)tag, 0);
        wire_number(section->wire, value, 0);
    }
    return value;
}

uint64_t section_choice(struct section *section, unsigned tag, uint64_t value, uint64_t last)
{
    value = section_number(section, tag, value, UINT64_MAX);
    section->wire->skipped |= value > last;
    return value > last ? 0 : value;
}

const char *section_bytes(struct section *section, unsigned tag, const char *data, size_t *length)
{
    struct field field;

    if (section_writes(section)) {
        if (*length) {
            wire_number(section->wire, 2 * tag + 1, 0);
            wire_bytes(section->wire, data, wire_number(section->wire, *length, 0));
        }
        return data;
    }
    field = take(section, tag, true);
    *length = field.number;
    return field.bytes ? (const char *)field.bytes : "";
}
