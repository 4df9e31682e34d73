/* Where each build of CPython keeps what a stack is made of. Members are offsets in bytes unless
 * they say otherwise, and a test holds each to that build's own headers. */
#ifndef SHIM_STACKS_PYTHON_LAYOUT_H
#define SHIM_STACKS_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

struct python_layout {
    uint8_t minor; /* of Python 3 */
    bool free_threaded;
    uint8_t header;      /* the size of PyObject */
    uint16_t collecting; /* gc.collecting, in the interpreter's state */
    struct {
        uint8_t young, old; /* from 3.15: how many records of statistics a generation keeps */
    } rings;
    struct {
        uint8_t top; /* in the thread state: the innermost frame, or in 3.11 and 3.12 a _PyCFrame */
        uint8_t cframe_top;
    } thread;
    struct {
        uint8_t previous, code, position;
        uint8_t owner;      /* from 3.11 */
        uint8_t copy_index; /* with code.copies */
    } frame;
    struct {
        uint8_t first_line, file, name, lines;
        uint8_t size;            /* without the bytecode, which follows from 3.11 */
        uint8_t first_traceable; /* from 3.11 */
        uint8_t version;         /* from 3.12 */
        uint8_t copies;          /* of the bytecode, one for each thread; 0 when there are none */
    } code;
    struct {
        uint8_t ascii_size, compact_size; /* of the two headers */
        uint8_t kind_shift;               /* in bits, within the state */
    } text;
};

/* Counted from the end of the object's header. */
enum {
    OBJECT_LENGTH = 0,
    TEXT_HASH = 8,
    TEXT_STATE = 16,
    BYTES_DATA = 16,
    TYPE_BASIC_SIZE = 16,
    TYPE_DEALLOCATOR = 32,
    OBJECT_TYPE_BEFORE_END = 8
};

/* In a string's state, once it is shifted by kind_shift. */
enum {
    TEXT_WIDTH = 7,
    TEXT_IS_COMPACT = 8,
    TEXT_IS_ASCII = 16
};

enum {
    CFRAME_PREVIOUS = 16, /* in 3.11 */
    COPIES_ENTRIES = 8,
    OWNED_BY_GENERATOR = 1,
    FIRST_SHIM_OWNER = 3, /* from here up, the frame only marks an entry from C */
    REFERENCE_TAGS = 3,
    CODE_UNIT = 2
};

enum {
    THREAD_INTERPRETER = 16,
    /* Each generation's statistics start with its count of collections, and gc.collecting follows.
     */
    GENERATIONS = 3,
    GENERATION_STATISTICS_SIZE = 24
};

/* From 3.15 a pointer to the statistics comes before gc.collecting. Each generation has a ring of
 * records there, and then the index of its latest. */
enum {
    RINGS_BEFORE_COLLECTING = 8,
    RECORD_SIZE = 64,
    RECORD_COLLECTIONS = 16,
    RING_INDEX_SIZE = 8 /* with its padding */
};

/* The tuple of its names follows. */
static inline unsigned code_constants_offset(const struct python_layout *layout)
{
    return layout->header + (layout->minor < 11 ? 40 : 8);
}

/* From 3.14 a tuple keeps its hash. */
static inline unsigned tuple_items_offset(const struct python_layout *layout)
{
    return layout->header + (layout->minor < 14 ? 8 : 16);
}

/* NULL for a build that is not known. */
const struct python_layout *python_layout_of(unsigned minor, bool free_threaded);
/* Its row in builds.h. */
unsigned python_layout_index(const struct python_layout *layout);

#define FIELD(type, object, offset) (*(type const volatile *)((const char *)(object) + (offset)))
#define POINTER(object, offset) FIELD(const char *, object, offset)

#endif
