/* A heap profile for pprof: the protocol buffer of its profile.proto, in gzip's wrapping. Repeated
 * fields may come in any order, so each string, function and location is written when first met. */
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/export/shared/names.h"
#include "tools/export/shared/stack_table.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"
#include "tracker/trace/format.h"
#include "tracker/trace/wire.h"

/* The numbers of each message's fields. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,
    ANY_ID = 1,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATION = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_TEXT = 2,
    LABEL_NUMBER = 3,
    LABEL_UNIT = 4,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

enum {
    ONLY_MAPPING = 1,
    HAS_LENGTH = 2 /* the wire type */
};

struct profile {
    struct buffer out;
    struct intern strings, functions, locations;
};

static void add_varint(struct buffer *out, uint64_t value)
{
    wire_number(&(struct wire){.out = out}, value, UINT64_MAX);
}

static void add_number(struct buffer *out, unsigned field, uint64_t value)
{
    add_varint(out, field << 3);
    add_varint(out, value);
}

/* It frees the contents. */
static void add_bytes(struct buffer *out, unsigned field, struct buffer *contents)
{
    add_varint(out, field << 3 | HAS_LENGTH);
    add_varint(out, contents->length);
    buffer_add(out, buffer_text(contents), contents->length);
    out->failed |= contents->failed;
    buffer_free(contents);
}

static bool is_new(struct intern *table, const void *key, size_t length, uint32_t *id)
{
    uint32_t known = table->count;

    if (!(*id = intern_add(table, key, length, SIZE_MAX)))
        or_die(NULL);
    return *id > known;
}

/* A protocol buffer's strings must be UTF-8, and pprof prints them as they are. */
static uint32_t string_id(struct profile *profile, const char *text)
{
    struct buffer line = {0};
    uint32_t id = 0;

    if (text && *text && is_new(&profile->strings, text, strlen(text), &id)) {
        escape_terminal(&line, text, true);
        add_bytes(&profile->out, PROFILE_STRING, &line);
    }
    return id;
}

static uint32_t function_id(struct profile *profile, const char *name, const char *file)
{
    uint32_t key[] = {string_id(profile, name), string_id(profile, file)}, id;
    struct buffer function = {0};

    if (is_new(&profile->functions, key, sizeof key, &id)) {
        add_number(&function, ANY_ID, id);
        add_number(&function, FUNCTION_NAME, key[0]);
        add_number(&function, FUNCTION_FILE, key[1]);
        add_bytes(&profile->out, PROFILE_FUNCTION, &function);
    }
    return id;
}

static uint32_t location_id(struct profile *profile, uint32_t function, uint32_t number)
{
    uint32_t key[] = {function, number}, id;
    struct buffer location = {0}, line = {0};

    if (is_new(&profile->locations, key, sizeof key, &id)) {
        add_number(&line, LINE_FUNCTION, function);
        add_number(&line, LINE_NUMBER, number);
        add_number(&location, ANY_ID, id);
        add_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
        add_bytes(&location, LOCATION_LINE, &line);
        add_bytes(&profile->out, PROFILE_LOCATION, &location);
    }
    return id;
}

/* `known` remembers the location of each of this catalog's frames. */
static uint32_t locate_frame(struct profile *profile, struct table *known,
                             const struct catalog *catalog, uint32_t frame_id)
{
    uint32_t id = table_get(known, frame_id, 0), file;
    struct buffer name = {0};
    struct frame frame;

    if (id)
        return id;
    frame = catalog_frame(catalog, frame_id);
    file = frame.file ? frame.file : catalog_binary(catalog, frame.binary).path;
    name_function(&name, catalog, frame);
    id = function_id(profile, buffer_text(&name), catalog_name(catalog, file));
    id = location_id(profile, id, frame.line);
    table_put(known, frame_id, 0, id);
    buffer_free(&name);
    return id;
}

/* pprof ranks by the innermost frame, which under a framework is the same for every block. So such
 * a stack gains one with the report's label. */
static void add_site_frame(struct profile *profile, struct buffer *sample,
                           const struct catalog *catalog, const struct stack_row *row)
{
    uint32_t count = catalog_stack(catalog, row->stack)->count;
    bool *is_plumbing = or_die(calloc(count + 1, sizeof *is_plumbing));
    struct buffer name = {0};
    struct label label;

    label_find_plumbing(catalog, row->stack, is_plumbing);
    if (!count || is_plumbing[count - stack_row_frames(catalog, row).count]) {
        label_of(&label, catalog, row->stack, row->owner);
        buffer_format(&name, "[%s%s%s]", label.what, *label.place ? " " : "", label.place);
        add_number(sample, SAMPLE_LOCATION,
                   location_id(profile, function_id(profile, buffer_text(&name), NULL), 0));
    }
    buffer_free(&name);
    free(is_plumbing);
}

static void add_label(struct profile *profile, struct buffer *sample, const char *key,
                      const char *text)
{
    struct buffer label = {0};

    if (!*text)
        return;
    add_number(&label, LABEL_KEY, string_id(profile, key));
    add_number(&label, LABEL_TEXT, string_id(profile, text));
    add_bytes(sample, SAMPLE_LABEL, &label);
}

/* pprof drops a label of 0 unless it has a unit. */
static void add_numeric_label(struct profile *profile, struct buffer *sample, const char *key,
                              int32_t number)
{
    struct buffer label = {0};

    add_number(&label, LABEL_KEY, string_id(profile, key));
    add_number(&label, LABEL_NUMBER, (uint64_t)number);
    add_number(&label, LABEL_UNIT, string_id(profile, key));
    add_bytes(sample, SAMPLE_LABEL, &label);
}

static void add_sample(struct profile *profile, struct table *known,
                       const struct stack_table *table, const struct stack_row *row)
{
    const struct catalog *catalog = table->report->catalog;
    const struct process *process = &table->report->process;
    const char *owner = owner_name(catalog, row->owner);
    const uint64_t values[] = {row->allocations, row->turnover, row->blocks, row->in_use,
                               row->reserved};
    struct row_frames frames = stack_row_frames(catalog, row);
    struct buffer sample = {0};

    add_site_frame(profile, &sample, catalog, row);
    for (uint32_t i = 0; i < frames.count; i++)
        add_number(&sample, SAMPLE_LOCATION, locate_frame(profile, known, catalog, frames.ids[i]));
    for (size_t i = 0; i < COUNT_OF(values); i++)
        add_number(&sample, SAMPLE_VALUE, values[i]);
    if (process->rank != RANK_UNKNOWN)
        add_numeric_label(profile, &sample, "rank", process->rank);
    if (process->end != END_SNAPSHOT)
        add_numeric_label(profile, &sample, "pid", process->pid);
    add_label(profile, &sample, "host", process_place(process));
    add_label(profile, &sample, "device", table->device);
    add_label(profile, &sample, "owner", owner);
    add_label(profile, &sample, "kind", row->kind);
    add_label(profile, &sample, "scope", row->scope);
    add_bytes(&profile->out, PROFILE_SAMPLE, &sample);
}

static void add_device(void *argument, const struct stack_table *table)
{
    struct profile *profile = argument;
    struct table known = {0};

    vector_each (row, &table->rows)
        add_sample(profile, &known, table, row);
    table_free(&known);
    for (const char *note = NULL; (note = report_next_note(table->report, note));) {
        if (!intern_find(&profile->strings, note, strlen(note)))
            add_number(&profile->out, PROFILE_COMMENT, string_id(profile, note));
    }
}

static void add_heading(struct profile *profile)
{
    static const char *const types[][2] = {
        {"alloc_objects", "count"}, {"alloc_space", "bytes"},    {"inuse_objects", "count"},
        {"inuse_space", "bytes"},   {"reserved_space", "bytes"},
    };
    struct buffer message = {0};

    add_bytes(&profile->out, PROFILE_STRING, &message); /* string 0 is empty */
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        add_number(&message, TYPE_NAME, string_id(profile, types[i][0]));
        add_number(&message, TYPE_UNIT, string_id(profile, types[i][1]));
        add_bytes(&profile->out, PROFILE_SAMPLE_TYPE, &message);
    }
    add_number(&profile->out, PROFILE_DEFAULT_TYPE, string_id(profile, "inuse_space"));
    /* It tells pprof that there is no binary to look for. */
    add_number(&message, ANY_ID, ONLY_MAPPING);
    add_number(&message, MAPPING_FILE, string_id(profile, "[device memory]"));
    add_number(&message, MAPPING_HAS_FUNCTIONS, true);
    add_bytes(&profile->out, PROFILE_MAPPING, &message);
}

static void write_little_endian(FILE *out, size_t value, int bytes)
{
    for (; bytes--; value >>= 8)
        fputc((uint8_t)value, out);
}

/* Deflate's stored blocks need no compressor. */
static void write_gzip(FILE *out, const struct buffer *contents)
{
    static const uint8_t header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};

    fwrite(header, 1, sizeof header, out);
    for (size_t at = 0; at < contents->length; at += UINT16_MAX) {
        bool is_last = contents->length - at <= UINT16_MAX;
        size_t length = is_last ? contents->length - at : UINT16_MAX;

        fputc(is_last, out);
        write_little_endian(out, length, 2);
        write_little_endian(out, ~length, 2);
        fwrite(contents->data + at, 1, length, out);
    }
    write_little_endian(out, checksum(contents->data, contents->length), 4);
    write_little_endian(out, contents->length, 4);
}

static bool write_pprof(const struct export_request *request)
{
    struct profile profile = {0};
    bool complete;

    add_heading(&profile);
    complete = stack_tables_visit(request, add_device, &profile);
    die_unless(!profile.out.failed);
    if (complete)
        write_gzip(request->out, &profile.out);
    buffer_free(&profile.out);
    intern_free(&profile.strings);
    intern_free(&profile.functions);
    intern_free(&profile.locations);
    return complete;
}

const struct export_format pprof_format = {
    .name = "pprof",
    .is_binary = true,
    .write = write_pprof,
};
