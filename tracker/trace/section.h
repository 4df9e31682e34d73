/* A record in a trace: fields with tags, in any order, each a number or a section with a length.
 * One description of a record both writes it and reads it. What is absent reads as zeros, and what
 * the description does not ask for is skipped, so a tag is never changed or used again. */
#ifndef TRACKER_TRACE_SECTION_H
#define TRACKER_TRACE_SECTION_H

#include "tracker/base/memory.h"
#include "tracker/trace/wire.h"

enum {
    SECTION_TAGS = 64
};

struct section {
    struct wire *wire; /* the whole payload's; it says whether this writes, and how reading went */
    size_t start;      /* when writing */

    /* When reading. The masks have a bit for each tag. */
    const uint8_t *end, *next[SECTION_TAGS];
    uint64_t present, asked;
};

/* A chunk's payload, which has no tag of its own. */
void section_begin(struct section *section, struct wire *wire);
void section_end(struct section *section);
/* Starts to write a section, or to read the next with this tag. If there is none it reads as an
 * empty one, and the result is false. */
bool section_open(struct section *section, struct section *outer, unsigned tag);
void section_close(struct section *section);

/* Writes `value` and returns it, or reads a number that must not be above `most`. */
uint64_t section_number(struct section *section, unsigned tag, uint64_t value, uint64_t most);
/* The same for a member of an enum. One that a later release added reads as 0. */
uint64_t section_choice(struct section *section, unsigned tag, uint64_t value, uint64_t last);
/* Writes bytes, or reads them and sets `length`. */
const char *section_bytes(struct section *section, unsigned tag, const char *data, size_t *length);

static inline bool section_writes(const struct section *section)
{
    return section->wire->out;
}

/* A field is assigned only when reading, so what is written may be shared with other threads. */
#define WIRE_BY(function, section, tag, field, most, bias)                \
    (section_writes(section)                                              \
         ? (void)function(section, tag, (uint64_t)(field) + (bias), most) \
         : (void)((field) = (__typeof__(field))(function(section, tag, 0, most) - (bias))))
#define WIRE_UP_TO(section, tag, field, most) WIRE_BY(section_number, section, tag, field, most, 0)
#define WIRE(section, tag, field) WIRE_UP_TO(section, tag, field, UINT64_MAX)
#define WIRE_CHOICE(section, tag, field, last) WIRE_BY(section_choice, section, tag, field, last, 0)
/* For a field in which -1, or all ones, means unknown: that is written as 0. */
#define WIRE_OR_UNKNOWN(section, tag, field, most) \
    WIRE_BY(section_number, section, tag, field, most, 1)

#define WIRE_SECTION(outer, tag, value, describe) \
    do {                                          \
        struct section inner;                     \
                                                  \
        section_open(&inner, outer, tag);         \
        describe(&inner, value);                  \
        section_close(&inner);                    \
    } while (0)

/* A list is a section for each row. `has_room` is asked before each row that is read. */
#define WIRE_ROWS(outer, tag, items, count, has_room, describe)                           \
    for (size_t row = 0; !section_writes(outer) || row < (count); row++) {                \
        struct section inner;                                                             \
                                                                                          \
        if (!section_open(&inner, outer, tag) || (!section_writes(outer) && !(has_room))) \
            break;                                                                        \
        if (!section_writes(outer))                                                       \
            (count) = row + 1;                                                            \
        describe(&inner, &(items)[row]);                                                  \
        section_close(&inner);                                                            \
    }

/* For the first few of something. A later release may keep more, and those are skipped. */
#define WIRE_ARRAY(outer, tag, items, count, most, describe) \
    WIRE_ROWS(outer, tag, items, count, row < (most) || !((outer)->wire->skipped = true), describe)

#define WIRE_VECTOR(outer, tag, vector, most, describe)                                      \
    WIRE_ROWS(outer, tag, (vector)->items, (vector)->count,                                  \
              (row < (most) && vector_reserve(vector, row + 1)) || wire_fail((outer)->wire), \
              describe)

#endif
