#include "tracker/render/sections/launches.h"

#include <inttypes.h>

#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/launches.h"
#include "tracker/base/units.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/section.h"

enum {
    SHOWN_AT_EXIT = 5,
    SHOWN_OTHERWISE = 100,
    LIVE_BUFFERS_SHOWN = 8,
    NAME_WIDTH = 70
};

static const char *const state_names[] = {[BUFFER_LIVE] = "live", [BUFFER_FREED] = "freed"};

static uint64_t size_of(const struct launch_buffer *buffer)
{
    return buffer->state == BUFFER_UNKNOWN ? buffer->bytes : buffer->size;
}

static void write_site_json(struct json *json, const char *key, const struct report *report,
                            uint32_t stack, struct buffer *text)
{
    buffer_truncate(text, 0);
    if (stack)
        finding_write_site(text, report, stack, 0);
    json_string(json, key, stack ? buffer_text(text) : NULL);
}

static void write_buffer_json(struct json *json, const struct report *report,
                              const struct launch_buffer *buffer, struct buffer *text)
{
    json_open(json, NULL, '{', JSON_ONE_LINE);
    json_address(json, "address", buffer->address);
    json_number(json, "offset", buffer->offset);
    json_number(json, "size", size_of(buffer));
    json_string(json, "state", state_names[buffer->state]);
    json_string(json, "role", buffer_role_names[buffer->role]);
    json_number_or_null(json, "bytes", buffer->bytes, buffer_role_names[buffer->role]);
    json_number(json, "argument", buffer->argument);
    json_bool(json, "in_struct", buffer->role == ROLE_MEMBER);
    json_bool(json, "tensor", buffer->is_tensor);
    write_site_json(json, "allocated_by", report, buffer->allocated_by, text);
    write_site_json(json, "freed_by", report, buffer->freed_by, text);
    json_close(json, '}');
}

static void write_json(struct json *json, const struct report *report)
{
    struct buffer text = {0};
    size_t next = 0;

    json_open(json, "launches", '[', JSON_LINES);
    vector_each (launch, &report->launch_record.launches) {
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "name", catalog_name(report->catalog, launch->name));
        json_seconds(json, "time", launch->time);
        json_number(json, "step", launch->step);
        if (launch->form == LAUNCH_OPERATOR)
            json_string(json, "stream", NULL);
        else
            json_address(json, "stream", launch->stream);
        json_bool(json, "captured", launch->form == LAUNCH_CAPTURED);
        json_open(json, "buffers", '[', JSON_LINES);
        for (uint32_t i = 0; i < launch->buffer_count; i++)
            write_buffer_json(json, report, &report->launch_record.buffers.items[next++], &text);
        json_close(json, ']');
        json_write_stack(json, "frames", report->catalog, launch->stack);
        json_close(json, '}');
    }
    json_close(json, ']');
    buffer_free(&text);
}

static void end_line_with_site(struct printer *printer, const struct report *report, uint32_t stack)
{
    struct buffer text = {0};

    if (stack)
        finding_write_site(&text, report, stack, 0);
    printer_name(printer, buffer_text(&text), printer_room(printer));
    printer_format(printer, "\n");
    buffer_free(&text);
}

static void write_buffer_text(struct printer *printer, const struct report *report,
                              const struct launch_buffer *buffer)
{
    const char *state = state_names[buffer->state], *role = buffer_role_names[buffer->role];

    printer_colour(printer, buffer->state == BUFFER_FREED ? COLOUR_RED : COLOUR_PLAIN);
    printer_format(printer, "    %-5s 0x%" PRIx64 " %10s", state ? state : "?", buffer->address,
                   format_size(size_of(buffer)).text);
    printer_colour(printer, COLOUR_PLAIN);
    if (buffer->offset)
        printer_format(printer, " +%" PRIu64, buffer->offset);
    if (role || buffer->role == ROLE_MEMBER)
        printer_format(printer, " %s", role ? role : "in a struct");
    if (buffer->allocated_by)
        printer_format(printer, "  ");
    end_line_with_site(printer, report, buffer->allocated_by);
}

static void write_launch_text(struct printer *printer, const struct report *report,
                              const struct launch *launch, size_t first)
{
    uint32_t shown = 0;

    printer_format(printer, "  ");
    printer_name(printer, launch_name(report, launch), NAME_WIDTH);
    printer_format(printer, "%s\n    ", launch->form == LAUNCH_CAPTURED ? " (captured)" : "");
    if (report->steps)
        printer_format(printer, "step %" PRIu64 ", ", launch->step);
    if (launch->form != LAUNCH_OPERATOR)
        printer_format(printer, "stream 0x%" PRIx64 ", ", launch->stream);
    printer_format(printer, "from ");
    end_line_with_site(printer, report, launch->stack);
    for (size_t i = 0; i < launch->buffer_count; i++) {
        const struct launch_buffer *buffer = &report->launch_record.buffers.items[first + i];

        if (i < LIVE_BUFFERS_SHOWN || buffer->state == BUFFER_FREED) {
            write_buffer_text(printer, report, buffer);
            shown++;
        }
    }
    if (shown < launch->buffer_count)
        printer_format(printer, "    and %u more, none freed\n", launch->buffer_count - shown);
}

void launches_write_text(struct printer *printer, const struct report *report)
{
    size_t count = report->launch_record.launches.count, first = 0;
    size_t shown = process_has_finished(&report->process) ? SHOWN_AT_EXIT : SHOWN_OTHERWISE;

    if (!count)
        return;
    printer_format(printer, "\nLast launches, oldest first");
    if (shown < count)
        printer_format(printer, " (%zu of the %zu in the JSON)", shown, count);
    printer_format(printer, "\n");
    vector_each (launch, &report->launch_record.launches) {
        if (count-- <= shown)
            write_launch_text(printer, report, launch, first);
        first += launch->buffer_count;
    }
}

const struct report_section launches_section = {.process_json = write_json};
