#include "tools/snapshot/reader/unpickle.h"

#include <errno.h>
#include <inttypes.h>

#include "tracker/base/inlining.h"

enum {
    LONGEST_STRING = 1 << 20,
    LONGEST_NAME = 4096, /* the rest is dropped */
    LONGEST_GLOBAL = 60, /* in a message */
    PYTHONS_BATCH = 1000,
    NEWEST_PROTOCOL = 5
};

/* As Python's pickletools names them. */
enum opcode {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    POP = '0',
    POP_MARK = '1',
    DUP = '2',
    BINBYTES = 'B',
    SHORT_BINBYTES = 'C',
    FLOAT = 'F',
    BINFLOAT = 'G',
    INT = 'I',
    BININT = 'J',
    BININT1 = 'K',
    LONG = 'L',
    BININT2 = 'M',
    NONE = 'N',
    PERSID = 'P',
    BINPERSID = 'Q',
    REDUCE = 'R',
    STRING = 'S',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    UNICODE = 'V',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    DICT = 'd',
    APPENDS = 'e',
    GET = 'g',
    BINGET = 'h',
    INST = 'i',
    LONG_BINGET = 'j',
    LIST = 'l',
    OBJ = 'o',
    PUT = 'p',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    NEWOBJ,
    EXT1,
    EXT2,
    EXT4,
    TUPLE1,
    TUPLE2,
    TUPLE3,
    NEWTRUE,
    NEWFALSE,
    LONG1,
    LONG4,
    SHORT_BINUNICODE,
    BINUNICODE8,
    BINBYTES8,
    EMPTY_SET,
    ADDITEMS,
    FROZENSET,
    NEWOBJ_EX,
    STACK_GLOBAL,
    MEMOIZE,
    FRAME,
    BYTEARRAY8
};

#define REFUSE(reader, ...) refuse((reader)->contents->allowance, __VA_ARGS__)

static uint64_t position(const struct unpickler *reader)
{
    return reader->bytes_read - (uint64_t)(reader->end - reader->at);
}

static _Noreturn void refuse_damage(const struct unpickler *reader)
{
    REFUSE(reader, "a damaged pickle: it makes no sense at byte %" PRIu64, position(reader));
}

static _Noreturn void refuse_nesting(const struct unpickler *reader)
{
    REFUSE(reader, "past the limit on nesting, which is %d levels deep", DEEPEST_NESTING);
}

/* False at the end of the file. */
RARE static bool refill(struct unpickler *reader, size_t needed)
{
    uint8_t *window = reader->window.items;
    size_t length = (size_t)(reader->end - reader->at);
    ssize_t more = 1;

    memmove(window, reader->at, length);
    while (length < needed && more) {
        more = reader->file->read(reader->file->argument, window + length, LONGEST_STRING - length);
        if (more < 0)
            REFUSE(reader, "%s", strerror(errno));
        length += (size_t)more;
        reader->bytes_read += (size_t)more;
    }
    reader->at = window;
    reader->end = window + length;
    return length >= needed;
}

static inline const uint8_t *take_bytes(struct unpickler *reader, size_t length)
{
    if ((size_t)(reader->end - reader->at) < length && !refill(reader, length))
        REFUSE(reader,
               "the snapshot is cut short: it ends at byte %" PRIu64 ", before its pickle does",
               reader->bytes_read);
    reader->at += length;
    return reader->at - length;
}

static inline uint64_t take_number(struct unpickler *reader, size_t width)
{
    uint64_t number = 0;

    memcpy(&number, take_bytes(reader, width), width);
    return number;
}

static const uint8_t *take_string(struct unpickler *reader, uint64_t length)
{
    if (length > LONGEST_STRING)
        REFUSE(reader,
               "a string or number of %" PRIu64 " bytes is past the limit on size, which is 1 MiB",
               length);
    return take_bytes(reader, length);
}

/* Nesting may be built from the outside in, with no marks, and then shows only as a pile of
 * containers that wait for their contents. */
RARE static void grow_stack(struct unpickler *reader)
{
    size_t waiting = 0;

    for (size_t i = 0; i < reader->stack.count; i++) {
        uint32_t handle = reader->stack.items[i].handle;

        waiting +=
            sort_of(handle) == SORT_EMPTY || handle == handle_of(SORT_DICTIONARY, DEFECT_UNFILLED);
    }
    if (waiting > DEEPEST_NESTING * PYTHONS_BATCH)
        refuse_nesting(reader);
    array_reserve(reader->contents->allowance, &reader->stack, reader->stack.count + 1);
}

static inline void push(struct unpickler *reader, uint32_t handle, uint64_t number)
{
    if (reader->stack.count == reader->stack.capacity)
        grow_stack(reader);
    reader->stack.items[reader->stack.count++] = (struct value){handle, {number}};
}

static inline void push_number(struct unpickler *reader, uint64_t number)
{
    push(reader, handle_of(SORT_NUMBER, 0), number);
}

/* One that does not fit becomes -1, which no size or address may be. */
static void push_long(struct unpickler *reader, uint64_t length)
{
    const uint8_t *bytes = take_string(reader, length);
    uint64_t number = length && bytes[length - 1] & 0x80 ? UINT64_MAX : 0;
    size_t i = length;

    while (i && (i <= sizeof number || !bytes[i - 1]))
        number = number << 8 | bytes[--i];
    push_number(reader, i ? UINT64_MAX : number);
}

static void push_float(struct unpickler *reader)
{
    uint64_t bits = __builtin_bswap64(take_number(reader, sizeof bits));
    double number;

    memcpy(&number, &bits, sizeof number);
    push_number(reader, number >= 0 && number < 0x1p63 ? (uint64_t)number : UINT64_MAX);
}

static void push_text(struct unpickler *reader, uint64_t length)
{
    struct contents *contents = reader->contents;
    uint32_t id =
        allowance_intern(contents->allowance, &contents->texts, take_string(reader, length),
                         length < LONGEST_NAME ? length : LONGEST_NAME);

    push(reader, handle_of(SORT_TEXT, id), 0);
}

static void push_bytes(struct unpickler *reader, uint64_t length)
{
    take_string(reader, length);
    push(reader, handle_of(SORT_OTHER, 0), 0);
}

/* The lowest of the top few values, which must all lie above the last mark. */
static inline struct value *top(struct unpickler *reader, size_t count)
{
    if (reader->stack.count - reader->marks[reader->depth] < count)
        refuse_damage(reader);
    return reader->stack.items + reader->stack.count - count;
}

/* Gives how many values lay above it. */
static size_t drop_mark(struct unpickler *reader)
{
    if (!reader->depth)
        refuse_damage(reader);
    return reader->stack.count - reader->marks[reader->depth--];
}

static void remember(struct unpickler *reader, uint64_t slot)
{
    struct allowance *allowance = reader->contents->allowance;
    struct value *value = top(reader, 1);

    if (slot > reader->memo.count && slot > position(reader) + UINT16_MAX)
        REFUSE(reader,
               "a memo index of %" PRIu64 " is past the limit, which is its place in the file",
               slot);
    array_extend(allowance, &reader->memo, slot);
    if (sort_of(value->handle) == SORT_NUMBER)
        value->handle =
            handle_of(SORT_NUMBER, array_push(allowance, &reader->numbers, value->number));
    else
        value->slot = (uint32_t)slot + 1;
    reader->memo.items[slot] = value->handle;
}

static inline void recall(struct unpickler *reader, uint64_t slot)
{
    uint32_t handle = slot < reader->memo.count ? reader->memo.items[slot] : 0;

    if (!handle)
        refuse_damage(reader);
    push(reader, handle,
         sort_of(handle) == SORT_NUMBER ? reader->numbers.items[index_of(handle)] : slot + 1);
}

/* A container's handle changes as it is filled, and the memo has to follow. */
static void fill(struct unpickler *reader, struct value *container, size_t count,
                 bool is_dictionary)
{
    const struct value *items = top(reader, count);
    uint32_t before = container->handle, height = 0;

    if (sort_of(before) < SORT_POOL || is_dictionary != (sort_of(before) >= SORT_DICTIONARY) ||
        (is_dictionary && count % 2))
        refuse_damage(reader);
    for (size_t i = 0; i < count; i++) {
        if (items[i].height > height && sort_of(items[i].handle) != SORT_NUMBER)
            height = items[i].height;
    }
    if (height >= container->height && (container->height = height + 1) > DEEPEST_NESTING)
        refuse_nesting(reader);
    container->handle =
        (is_dictionary ? records_fill : records_append)(reader->contents, before, items, count);
    if (container->slot && reader->memo.items[container->slot - 1] == before)
        reader->memo.items[container->slot - 1] = container->handle;
    reader->stack.count -= count;
}

static void fill_below(struct unpickler *reader, size_t count, bool is_dictionary)
{
    fill(reader, top(reader, count + 1), count, is_dictionary);
}

static void gather(struct unpickler *reader, size_t count, enum sort sort)
{
    struct value container = {.handle = handle_of(sort, 0)};

    fill(reader, &container, count, sort == SORT_DICTIONARY);
    push(reader, container.handle, container.number);
}

static _Noreturn void refuse_global(const struct unpickler *reader, const char *module,
                                    const char *name)
{
    REFUSE(
        reader,
        "refused: the pickle names the global %.*s.%.*s. A snapshot is plain data, and nothing in "
        "it is ever run",
        LONGEST_GLOBAL, module, LONGEST_GLOBAL, name);
}

static _Noreturn void refuse_global_in_lines(struct unpickler *reader)
{
    char lines[2][LONGEST_GLOBAL + 1] = {0};

    refill(reader, sizeof lines);
    for (size_t line = 0, length = 0; line < 2 && reader->at < reader->end; reader->at++) {
        if (*reader->at == '\n')
            line++, length = 0;
        else if (length < LONGEST_GLOBAL)
            lines[line][length++] = (char)*reader->at;
    }
    refuse_global(reader, lines[0], lines[1]);
}

static const char *text_of(const struct unpickler *reader, const struct value *value)
{
    return sort_of(value->handle) == SORT_TEXT
               ? contents_text(reader->contents, index_of(value->handle))
               : "?";
}

static _Noreturn void refuse_opcode(struct unpickler *reader, enum opcode code)
{
    switch (code) {
    case GLOBAL:
    case INST:
        refuse_global_in_lines(reader);
    case STACK_GLOBAL:
        refuse_global(reader, text_of(reader, top(reader, 2)), text_of(reader, top(reader, 1)));
    case EXT1:
    case EXT2:
    case EXT4:
    case PERSID:
    case BINPERSID:
    case REDUCE:
    case BUILD:
    case OBJ:
    case NEWOBJ:
    case NEWOBJ_EX:
        REFUSE(reader,
               "refused: the pickle calls or loads a global at byte %" PRIu64
               ". A snapshot is plain data, and nothing in it is ever run",
               position(reader));
    case FLOAT:
    case INT:
    case LONG:
    case STRING:
    case UNICODE:
    case GET:
    case PUT:
        REFUSE(reader, "refused: a pickle of protocol 0 or 1, or a damaged one. PyTorch's "
                       "snapshots have protocol 2 or later");
    default:
        refuse_damage(reader);
    }
}

/* False at the end. */
static inline bool step(struct unpickler *reader)
{
    enum opcode code = *take_bytes(reader, 1);

    switch (code) {
    case BINGET:
        recall(reader, take_number(reader, 1));
        break;
    case LONG_BINGET:
        recall(reader, take_number(reader, 4));
        break;
    case MEMOIZE:
        remember(reader, reader->memo.count);
        break;
    case BINPUT:
        remember(reader, take_number(reader, 1));
        break;
    case LONG_BINPUT:
        remember(reader, take_number(reader, 4));
        break;
    case BININT1:
        push_number(reader, take_number(reader, 1));
        break;
    case BININT2:
        push_number(reader, take_number(reader, 2));
        break;
    case BININT:
        push_number(reader, (uint64_t)(int32_t)take_number(reader, 4));
        break;
    case LONG1:
    case LONG4:
        push_long(reader, take_number(reader, code == LONG1 ? 1 : 4));
        break;
    case NEWTRUE:
    case NEWFALSE:
        push_number(reader, code == NEWTRUE);
        break;
    case BINFLOAT:
        push_float(reader);
        break;
    case SHORT_BINUNICODE:
    case SHORT_BINSTRING:
        push_text(reader, take_number(reader, 1));
        break;
    case BINUNICODE:
    case BINSTRING:
        push_text(reader, take_number(reader, 4));
        break;
    case BINUNICODE8:
        push_text(reader, take_number(reader, 8));
        break;
    case SHORT_BINBYTES:
    case BINBYTES:
        push_bytes(reader, take_number(reader, code == BINBYTES ? 4 : 1));
        break;
    case BINBYTES8:
    case BYTEARRAY8:
        push_bytes(reader, take_number(reader, 8));
        break;
    case NONE:
        push(reader, handle_of(SORT_OTHER, 0), 0);
        break;
    case EMPTY_LIST:
    case EMPTY_TUPLE:
    case EMPTY_SET:
        push(reader, handle_of(SORT_EMPTY, 0), 0);
        break;
    case EMPTY_DICT:
        push(reader, handle_of(SORT_DICTIONARY, DEFECT_UNFILLED), 0);
        break;
    case MARK:
        if (reader->depth == DEEPEST_NESTING)
            refuse_nesting(reader);
        reader->marks[++reader->depth] = reader->stack.count;
        break;
    case APPEND:
        fill_below(reader, 1, false);
        break;
    case SETITEM:
        fill_below(reader, 2, true);
        break;
    case APPENDS:
    case ADDITEMS:
    case SETITEMS:
        fill_below(reader, drop_mark(reader), code == SETITEMS);
        break;
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        gather(reader, code - TUPLE1 + 1, SORT_EMPTY);
        break;
    case TUPLE:
    case LIST:
    case FROZENSET:
    case DICT:
        gather(reader, drop_mark(reader), code == DICT ? SORT_DICTIONARY : SORT_EMPTY);
        break;
    case DUP:
        push(reader, top(reader, 1)->handle, top(reader, 1)->number);
        break;
    case POP:
        reader->stack.count = (size_t)(top(reader, 1) - reader->stack.items);
        break;
    case POP_MARK:
        reader->stack.count -= drop_mark(reader);
        break;
    case FRAME:
        take_bytes(reader, 8);
        break;
    case PROTO:
        if (take_number(reader, 1) > NEWEST_PROTOCOL)
            REFUSE(reader, "not a pickle, or one of a protocol after %d", NEWEST_PROTOCOL);
        break;
    case STOP:
        return false;
    default:
        refuse_opcode(reader, code);
    }
    return true;
}

void unpickle(struct unpickler *reader, const struct snapshot_file *file, struct contents *contents)
{
    reader->contents = contents;
    reader->file = file;
    array_reserve(contents->allowance, &reader->window, LONGEST_STRING);
    reader->at = reader->end = reader->window.items;
    grow_stack(reader);
    records_start(contents);
    if (refill(reader, 1) && !strchr("\x80(]}ci", *reader->at))
        REFUSE(reader,
               "not a PyTorch memory snapshot: it is no pickle. If it is compressed, unpack it");
    while (step(reader))
        continue;
    records_finish(contents, top(reader, 1)->handle);
}

void unpickler_free(struct unpickler *reader, struct allowance *allowance)
{
    array_free(allowance, &reader->window);
    array_free(allowance, &reader->stack);
    array_free(allowance, &reader->memo);
    array_free(allowance, &reader->numbers);
}
