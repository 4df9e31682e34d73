/* Where CPython keeps what a search reads, beyond what a stack is made of. A test holds each to
 * every build's own headers. */
#ifndef SHIM_HOLDERS_PYTHON_OFFSETS_H
#define SHIM_HOLDERS_PYTHON_OFFSETS_H

#include "shim/stacks/python/layout.h"

/* Counted from the end of the object's header. */
enum {
    TYPE_NAME = 8,
    TYPE_FLAGS = 152,
    TYPE_TRAVERSE = 168,
    TYPE_MEMBERS = 224,
    TYPE_GETTERS = 232,
    TYPE_BASE = 240,
    TYPE_DICT_OFFSET = 272,
    TYPE_INITIALIZER = 280,
    LIST_ITEMS = 8,
    EXCEPTION_ARGUMENTS = 8,
    TRACEBACK_NEXT = 0,
    TRACEBACK_FRAME = 8,
    FRAME_OBJECT_DATA = 8,      /* from 3.11 */
    GENERATOR_FRAME_OBJECT = 0, /* before 3.11 */
};

enum type_flag {
    TYPE_HAS_INLINE_VALUES = 1 << 2, /* from 3.13 */
    TYPE_HAS_MANAGED_DICT = 1 << 4,  /* from 3.11 */
    TYPE_IS_INTEGER = 1 << 24,
    TYPE_IS_LIST = 1 << 25,
    TYPE_IS_TUPLE = 1 << 26,
    TYPE_IS_TEXT = 1 << 28,
    TYPE_IS_DICT = 1 << 29,
    TYPE_IS_EXCEPTION = 1 << 30
};
#define TYPE_IS_CLASS (1UL << 31)

enum {
    MEMBER_OBJECT = 6,
    MEMBER_OBJECT_OR_ERROR = 16,
    METHOD_WITHOUT_ARGUMENTS = 4,
    CODE_HAS_FAST_LOCALS = 1,
    CODE_HAS_STAR_PARAMETER = 4,
    KEYWORDS_AFTER_PARAMETERS = 8,
    FRAME_FUNCTION = 16, /* from 3.12 */
    /* In a free-threaded build. */
    OBJECT_LOCAL_COUNT = 12,
    OBJECT_SHARED_COUNT = 16,
    SHARED_COUNT_SHIFT = 2
};

/* The names that a class's instances share, and an instance's values for them. From 3.11. */
enum {
    KEYS_INDEX_BITS = 9,
    KEYS_COUNT = 24,
    KEYS_INDEX = 32,
    KEYS_ENTRY_SIZE = 16,
    VALUES_BEFORE_OBJECT = 32, /* a pointer, in 3.11 */
    VALUES_CAPACITY = 0,       /* these three from 3.13 */
    VALUES_ARE_VALID = 3,
    VALUES_ITEMS = 8
};

/* Before 3.12: the collector's lists, of which the last is of frozen objects. */
enum {
    COLLECTOR_LINK_SIZE = 16,
    GENERATION_SIZE = 24,
    YOUNGEST_BEFORE_COLLECTING = 176,
    FROZEN_BEFORE_COLLECTING = 96
};

struct python_offsets {
    unsigned young_count; /* how far before gc.collecting; it starts the next collection */
    unsigned dict_before_object, shared_keys;
    unsigned globals, locals, slots; /* of a frame */
    unsigned generator_frame;        /* from 3.11 */
    /* Of a code object. Before 3.11 the names of its free variables and cells follow. */
    unsigned slot_names, parameters, code_flags;
    unsigned function_code, closure; /* the two kinds of defaults come before the closure */
    unsigned traceback;              /* of an exception; its context follows */
};

static inline struct python_offsets python_offsets_of(const struct python_layout *layout)
{
    unsigned minor = layout->minor, header = layout->header;

    return (struct python_offsets){
        .young_count = minor < 14    ? 156
                       : minor == 14 ? 148
                                     : 84,
        .dict_before_object = layout->free_threaded ? 8 : 24,
        .shared_keys = header + (minor < 12   ? 856
                                 : minor < 15 ? 864
                                              : 872),
        .globals = minor < 11    ? 48
                   : minor == 11 ? 8
                                 : 24,
        .locals = minor < 11    ? 56
                  : minor == 11 ? 24
                                : 40,
        .slots = minor == 9    ? 360
                 : minor == 10 ? 352
                 : minor < 14  ? 72
                               : 80,
        .generator_frame = header + (minor == 11 ? 64 : 56),
        .slot_names = header + (minor < 11 ? 56 : 80),
        .parameters = header + (minor < 11    ? 0
                                : minor == 11 ? 40
                                              : 36),
        .code_flags = header + (minor < 11 ? 20 : 32),
        .function_code = header + (minor == 9 ? 0 : 32),
        .closure = header + (minor == 9 ? 32 : 56),
        .traceback = header + (minor < 11 ? 16 : 24),
    };
}

/* PyMemberDef, PyGetSetDef and PyMethodDef. */
struct python_member {
    const char *name;
    int type;
    intptr_t offset;
    int flags;
    const char *help;
};

struct python_getter {
    const char *name;
    const char *(*get)(const char *object, void *argument);
    void *set;
    const char *help;
    void *argument;
};

struct python_method {
    const char *name;
    const char *(*call)(const char *self, const char *arguments);
    int flags;
    const char *help;
};

#endif
