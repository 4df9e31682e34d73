#include "shim/stacks/native/rules.h"

#include <string.h>

#include "shim/loader/objects/modules.h"

enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    WORD = 8,
    MOST_REMEMBERED = 8
};

/* DW_EH_PE_*: a format in the low four bits, and above them what it is relative to. */
enum {
    FORMAT_MASK = 0x0f,
    FORMAT_POINTER = 0x00,
    FORMAT_UNSIGNED_4 = 0x03,
    FORMAT_UNSIGNED_8 = 0x04,
    FORMAT_SIGNED_4 = 0x0b,
    FORMAT_SIGNED_8 = 0x0c,
    FROM_INDEX = 0x30
};

/* DW_CFA_*. The last three carry an operand in their low six bits. */
enum {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    IN_REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEFINE_BASE = 0x0c,
    DEFINE_BASE_REGISTER = 0x0d,
    DEFINE_BASE_OFFSET = 0x0e,
    DEFINE_BASE_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SIGNED = 0x11,
    VALUE_EXPRESSION = 0x16,
    ARGUMENTS_SIZE = 0x2e,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    OPERAND_MASK = 0x3f
};

/* Where a register is: so many bytes from the base, or one of these, which no real offset is. */
enum {
    PLACE_UNCHANGED = 0,
    PLACE_UNDEFINED = 1,
    PLACE_ELSEWHERE = 2,
    PLACE_AT_FP = 3
};

/* DW_OP_breg6 and DW_OP_deref. */
enum {
    FP_PLUS = 0x76,
    DEREFERENCE = 0x06
};

/* Reading past the end gives zeros and sets `failed`. */
struct reader {
    const uint8_t *at, *end;
    bool failed;
};

struct row {
    uint64_t base_register, base_offset;
    uint64_t base_slot; /* with no register: how far below fp the base is stored, or 0 */
    int64_t fp, sp, return_address; /* places */
};

struct machine {
    struct row row, initial, remembered[MOST_REMEMBERED];
    size_t depth;
    uint64_t location, target; /* from the function's start */
    uint64_t code_unit;
    int64_t data_unit;
};

struct object {
    const uint8_t *start, *end;
    const uint8_t *index; /* .eh_frame_hdr */
};

static const uint8_t *skip(struct reader *reader, uint64_t bytes)
{
    reader->failed |= bytes > (uint64_t)(reader->end - reader->at);
    if (reader->failed)
        return NULL;
    reader->at += bytes;
    return reader->at - bytes;
}

static uint64_t read_fixed(struct reader *reader, size_t bytes)
{
    const uint8_t *from = skip(reader, bytes);
    uint64_t value = 0;

    if (from)
        memcpy(&value, from, bytes);
    return value;
}

static uint64_t read_leb128(struct reader *reader, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;

    do {
        byte = read_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t read_unsigned(struct reader *reader)
{
    return read_leb128(reader, false);
}

static uint64_t read_encoded(struct reader *reader, unsigned encoding)
{
    switch (encoding & FORMAT_MASK) {
    case FORMAT_UNSIGNED_4:
    case FORMAT_SIGNED_4:
        return read_fixed(reader, 4);
    case FORMAT_POINTER:
    case FORMAT_UNSIGNED_8:
    case FORMAT_SIGNED_8:
        return read_fixed(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

static struct reader read_block(struct reader *reader, uint64_t bytes)
{
    const uint8_t *start = skip(reader, bytes);

    return (struct reader){start, start ? start + bytes : NULL, !start};
}

static struct reader read_record(const struct object *object, const uint8_t *at)
{
    struct reader rest = {at, object->end, at < object->start || at > object->end};

    return read_block(&rest, read_fixed(&rest, 4));
}

static bool find_index(uintptr_t address, struct object *object)
{
    struct module module = {0};

    modules_describe((const void *)address, &module);
    for (size_t i = 0; i < module.segment_count; i++) {
        if (module.segments[i].p_type == PT_GNU_EH_FRAME) {
            *object = (struct object){(const uint8_t *)module.start, (const uint8_t *)module.end,
                                      (const uint8_t *)(module.base + module.segments[i].p_vaddr)};
            return true;
        }
    }
    return false;
}

/* The record (FDE) of the last function that starts at or before the address. */
static const uint8_t *search_index(const struct object *object, uintptr_t address, uint64_t *into)
{
    struct reader header = {object->index, object->end, false};
    uint64_t version = read_fixed(&header, 1), pointer_encoding = read_fixed(&header, 1);
    uint64_t count_encoding = read_fixed(&header, 1), entry_encoding = read_fixed(&header, 1);
    int64_t wanted = (int64_t)(address - (uintptr_t)object->index);
    const struct {
        int32_t function, record;
    } * entries;
    size_t low = 0, high;

    read_encoded(&header, pointer_encoding);
    high = (uint32_t)read_encoded(&header, count_encoding);
    entries = (const void *)skip(&header, high * sizeof *entries);
    if (!entries || version != 1 || entry_encoding != (FROM_INDEX | FORMAT_SIGNED_4))
        return NULL;
    while (low < high) {
        size_t middle = (low + high) / 2;

        if (entries[middle].function <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return NULL;
    *into = (uint64_t)(wanted - entries[low - 1].function);
    return object->index + entries[low - 1].record;
}

static int64_t *place_of(struct row *row, uint64_t number)
{
    switch (number) {
    case REGISTER_FP:
        return &row->fp;
    case REGISTER_SP:
        return &row->sp;
    case REGISTER_RETURN:
        return &row->return_address;
    default:
        return NULL;
    }
}

static void set_place(struct machine *machine, uint64_t number, int64_t place)
{
    int64_t *slot = place_of(&machine->row, number);

    if (slot)
        *slot = place;
}

static void set_saved(struct machine *machine, uint64_t number, uint64_t units)
{
    int64_t offset = (int64_t)(units * (uint64_t)machine->data_unit);

    set_place(machine, number, offset < 0 ? offset : PLACE_ELSEWHERE);
}

static void restore(struct machine *machine, uint64_t number)
{
    const int64_t *initial = place_of(&machine->initial, number);

    if (initial)
        set_place(machine, number, *initial);
}

/* Reads an expression. Is it fp plus a constant, and then only `last`, unless that is 0? */
static bool read_from_fp(struct reader *code, uint64_t last, uint64_t *constant)
{
    struct reader block = read_block(code, read_unsigned(code));
    bool is_from_fp = read_fixed(&block, 1) == FP_PLUS;

    *constant = read_leb128(&block, true);
    return is_from_fp && (!last || read_fixed(&block, 1) == last) && !block.failed &&
           block.at == block.end;
}

/* False for an instruction that compilers do not emit. */
static bool execute(struct machine *machine, struct reader *code)
{
    uint64_t byte = read_fixed(code, 1), number = byte & OPERAND_MASK, offset;

    switch (byte > OPERAND_MASK ? byte - number : byte) {
    case NOP:
        break;
    case ADVANCE:
        machine->location += number * machine->code_unit;
        break;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        machine->location += read_fixed(code, 1U << (byte - ADVANCE_1)) * machine->code_unit;
        break;
    case OFFSET:
        set_saved(machine, number, read_unsigned(code));
        break;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SIGNED:
        number = read_unsigned(code);
        set_saved(machine, number, read_leb128(code, byte == OFFSET_EXTENDED_SIGNED));
        break;
    case RESTORE:
        restore(machine, number);
        break;
    case RESTORE_EXTENDED:
        restore(machine, read_unsigned(code));
        break;
    case UNDEFINED:
        set_place(machine, read_unsigned(code), PLACE_UNDEFINED);
        break;
    case SAME_VALUE:
        set_place(machine, read_unsigned(code), PLACE_UNCHANGED);
        break;
    case IN_REGISTER:
        set_place(machine, read_unsigned(code), PLACE_ELSEWHERE);
        read_unsigned(code);
        break;
    case EXPRESSION:
        number = read_unsigned(code);
        set_place(machine, number,
                  read_from_fp(code, 0, &offset) && !offset ? PLACE_AT_FP : PLACE_ELSEWHERE);
        break;
    case VALUE_EXPRESSION:
        set_place(machine, read_unsigned(code), PLACE_ELSEWHERE);
        skip(code, read_unsigned(code));
        break;
    case REMEMBER_STATE:
        if (machine->depth == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        break;
    case RESTORE_STATE:
        if (!machine->depth)
            return false;
        machine->row = machine->remembered[--machine->depth];
        break;
    case DEFINE_BASE:
        machine->row.base_register = read_unsigned(code);
        machine->row.base_offset = read_unsigned(code);
        break;
    case DEFINE_BASE_REGISTER:
        machine->row.base_register = read_unsigned(code);
        break;
    case DEFINE_BASE_OFFSET:
        machine->row.base_offset = read_unsigned(code);
        break;
    case DEFINE_BASE_EXPRESSION:
        machine->row.base_register = UINT64_MAX;
        machine->row.base_slot = read_from_fp(code, DEREFERENCE, &offset) ? -offset : 0;
        break;
    case ARGUMENTS_SIZE:
        read_unsigned(code);
        break;
    default:
        return false;
    }
    return true;
}

static bool run(struct machine *machine, struct reader *code)
{
    while (!code->failed && code->at < code->end && machine->location <= machine->target)
        code->failed |= !execute(machine, code);
    return !code->failed;
}

/* Runs the part that functions share (the CIE), and gives the encoding of their addresses. A signal
 * frame's has the letter S, and is refused like any other that is not known. */
static bool run_common(struct machine *machine, struct reader record, unsigned *encoding)
{
    struct reader letters, data;

    if (read_fixed(&record, 4) != 0 || read_fixed(&record, 1) != 1 || read_fixed(&record, 1) != 'z')
        return false;
    for (letters = record; read_fixed(&record, 1);)
        continue;
    machine->code_unit = read_unsigned(&record);
    machine->data_unit = (int64_t)read_leb128(&record, true);
    if (read_fixed(&record, 1) != REGISTER_RETURN)
        return false;
    data = read_block(&record, read_unsigned(&record));
    for (uint64_t letter; (letter = read_fixed(&letters, 1));) {
        unsigned format = read_fixed(&data, 1);

        if (letter == 'R')
            *encoding = format;
        else if (letter == 'P')
            read_encoded(&data, format);
        else if (letter != 'L')
            return false;
    }
    return !data.failed && run(machine, &record);
}

static bool find_row(uintptr_t address, struct machine *machine)
{
    unsigned encoding = FORMAT_POINTER;
    struct object object;
    struct reader record;
    const uint8_t *at;

    if (!find_index(address, &object) || !(at = search_index(&object, address, &machine->target)))
        return false;
    record = read_record(&object, at);
    at += 4 - (int64_t)read_fixed(&record, 4);
    if (record.failed || !run_common(machine, read_record(&object, at), &encoding))
        return false;
    machine->initial = machine->row;
    read_encoded(&record, encoding);
    if (machine->target >= read_encoded(&record, encoding))
        return false;
    skip(&record, read_unsigned(&record));
    return run(machine, &record);
}

static bool fits(uint64_t bytes, unsigned bits)
{
    return bytes % WORD == 0 && bytes / WORD < 1U << bits;
}

union rule rule_at(uintptr_t address)
{
    struct machine machine = {0};
    const struct row *row = &machine.row;

    if (!find_row(address, &machine))
        return (union rule){.kind = RULE_NOT_SIMPLE};
    if (row->return_address == PLACE_UNDEFINED)
        return (union rule){.kind = RULE_OUTERMOST};
    if (row->base_register == UINT64_MAX && row->base_slot && row->fp == PLACE_AT_FP &&
        row->return_address == -WORD && row->sp == PLACE_UNCHANGED &&
        fits(row->base_slot, RULE_BASE_BITS))
        return (union rule){.kind = RULE_REALIGNED, .base = row->base_slot / WORD};
    if ((row->base_register != REGISTER_SP && row->base_register != REGISTER_FP) ||
        row->return_address != -WORD || row->sp != PLACE_UNCHANGED ||
        !fits(row->base_offset, RULE_BASE_BITS) || !fits(-(uint64_t)row->fp, RULE_FP_BITS))
        return (union rule){.kind = RULE_NOT_SIMPLE};
    return (union rule){.kind = row->base_register == REGISTER_SP ? RULE_FROM_SP : RULE_FROM_FP,
                        .saved_fp = -row->fp / WORD,
                        .base = row->base_offset / WORD};
}
