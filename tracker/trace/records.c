#include "tracker/trace/records.h"

#include <string.h>

#include "tracker/fatal_signals.h"
#include "tracker/findings/findings.h"
#include "tracker/trace/format.h"

enum {
    MOST_ROWS = 1 << 18,
    MOST_OWNERS = 1 << 12,
    LONGEST_NOTES = 1 << 20
};

static void wire_text(struct wire *wire, char *text, size_t room)
{
    size_t length = wire_number(wire, wire->out ? strlen(text) : 0, room - 1);
    const char *bytes = wire_bytes(wire, text, length);

    if (!wire->out && bytes) {
        memcpy(text, bytes, length);
        text[length] = '\0';
    }
}

void wire_tick(struct wire *wire, struct process *process)
{
    WIRE_OR_UNKNOWN(wire, process->rank, INT32_MAX);
    WIRE(wire, process->duration);
}

void wire_process(struct wire *wire, struct process *process)
{
    wire_tick(wire, process);
    WIRE_UP_TO(wire, process->pid, INT32_MAX);
    WIRE(wire, process->started);
    WIRE_UP_TO(wire, process->end, END_EXEC);
    if (process->end == END_KILLED)
        wire->bad = true;
    if (process->end == END_SIGNAL)
        WIRE_UP_TO(wire, process->signal, STANDARD_SIGNALS - 1);
    wire_text(wire, process->host, sizeof process->host);
    for (size_t i = 0; i < COMMAND_WORDS; i++)
        wire_text(wire, process->command[i], sizeof process->command[i]);
    if (process->end == END_SIGNAL && (wire->out || wire->at < wire->end))
        WIRE_UP_TO(wire, process->is_dismissed, 1);
}

void records_add_process(struct buffer *out, struct process process, bool only_tick)
{
    size_t start = chunk_begin(out);

    (only_tick ? wire_tick : wire_process)(&(struct wire){.out = out}, &process);
    chunk_end(out, start, only_tick ? CHUNK_TICK : CHUNK_PROCESS);
}

static void wire_gauge(struct wire *wire, struct gauge *gauge)
{
    WIRE(wire, gauge->current);
    WIRE(wire, gauge->peak);
    WIRE(wire, gauge->peak_time);
    WIRE(wire, gauge->peak_step);
}

static void wire_usage(struct wire *wire, struct usage *usage)
{
    WIRE_OR_UNKNOWN(wire, usage->current, UINT64_MAX);
    WIRE_OR_UNKNOWN(wire, usage->peak, UINT64_MAX);
    WIRE_UP_TO(wire, usage->device_wide, 1);
    for (enum moment moment = 0; moment <= NOW; moment++)
        WIRE_OR_UNKNOWN(wire, usage->overhead[moment], UINT64_MAX);
}

static void wire_timeline(struct wire *wire, struct timeline *timeline)
{
    WIRE(wire, timeline->span_length);
    WIRE_UP_TO(wire, timeline->last, TIMELINE_SPANS - 1);
    for (uint64_t span = 0; span <= timeline->last; span++) {
        for (enum measure measure = 0; measure < MEASURES; measure++)
            WIRE(wire, timeline->highest[span][measure]);
    }
}

static void wire_account(struct wire *wire, struct report_account *account)
{
    WIRE(wire, account->key.stack);
    WIRE(wire, account->key.scope);
    WIRE_UP_TO(wire, account->key.kind, KIND_COUNT - 1);
    WIRE_UP_TO(wire, account->key.class, ACCOUNT_INNER_TENSORS);
    WIRE(wire, account->owner);
    WIRE(wire, account->holder);
    WIRE(wire, account->allocations);
    WIRE(wire, account->turnover);
    for (enum moment moment = 0; moment <= NOW; moment++) {
        WIRE(wire, account->at[moment].bytes[RESERVED]);
        WIRE(wire, account->at[moment].bytes[ALLOCATED]);
        WIRE(wire, account->at[moment].blocks);
    }
}

static void wire_owner(struct wire *wire, struct owner *owner)
{
    WIRE(wire, owner->name);
    WIRE(wire, owner->reserved);
    WIRE(wire, owner->peak);
}

static void wire_tensor(struct wire *wire, struct report_tensor *tensor)
{
    WIRE(wire, tensor->address);
    WIRE(wire, tensor->size);
    WIRE(wire, tensor->stack);
    WIRE(wire, tensor->owner);
}

static void wire_device(struct wire *wire, struct report_device *device)
{
    WIRE(wire, device->backend);
    WIRE_OR_UNKNOWN(wire, device->index, UINT64_MAX);
    WIRE(wire, device->name);
    WIRE(wire, device->uuid);
    WIRE(wire, device->capacity);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        wire_gauge(wire, &device->gauges[measure]);
    WIRE(wire, device->peak_position);
    WIRE(wire, device->calls.alloc);
    WIRE(wire, device->calls.free);
    WIRE(wire, device->calls.failed);
    wire_usage(wire, &device->usage);
    wire_timeline(wire, &device->timeline);
    WIRE(wire, device->context_count);
    for (uint64_t i = 0; i < device->context_count && i < MOST_CONTEXTS; i++) {
        WIRE(wire, device->contexts[i].time);
        WIRE(wire, device->contexts[i].stack);
    }
    WIRE_VECTOR(wire, &device->accounts, MOST_ROWS, wire_account)
    WIRE_VECTOR(wire, &device->owners, MOST_OWNERS, wire_owner)
    WIRE_VECTOR(wire, &device->tensors_at_peak, MOST_TENSORS_LISTED, wire_tensor)
}

static void wire_finding(struct wire *wire, struct finding *finding)
{
    WIRE_UP_TO(wire, finding->kind, FINDING_NUMBERS - 1);
    if (!finding_kind_name(finding->kind))
        wire_fail(wire);
    WIRE(wire, finding->backend);
    WIRE_OR_UNKNOWN(wire, finding->index, UINT64_MAX);
    WIRE(wire, finding->bytes);
    WIRE(wire, finding->stack);
    WIRE(wire, finding->owner);
    WIRE(wire, finding->allocated_by);
    WIRE(wire, finding->freed_by);
    WIRE(wire, finding->name);
    for (size_t i = 0; i < FINDING_FACTS; i++)
        WIRE(wire, finding->facts[i]);
}

static void wire_launch(struct wire *wire, struct launch *launch)
{
    WIRE(wire, launch->time);
    WIRE(wire, launch->step);
    WIRE(wire, launch->stream);
    WIRE(wire, launch->name);
    WIRE(wire, launch->stack);
    WIRE_UP_TO(wire, launch->form, LAUNCH_OPERATOR);
    WIRE_UP_TO(wire, launch->buffer_count, MOST_ARGUMENTS);
}

static void wire_launch_buffer(struct wire *wire, struct launch_buffer *buffer)
{
    WIRE(wire, buffer->address);
    WIRE(wire, buffer->offset);
    WIRE(wire, buffer->size);
    WIRE(wire, buffer->bytes);
    WIRE(wire, buffer->allocated_by);
    WIRE(wire, buffer->freed_by);
    WIRE(wire, buffer->argument);
    WIRE_UP_TO(wire, buffer->role, BUFFER_ROLES - 1);
    WIRE_UP_TO(wire, buffer->state, BUFFER_FREED);
    WIRE_UP_TO(wire, buffer->is_tensor, 1);
}

static void wire_flight(struct wire *wire, struct launch_record *record)
{
    WIRE_VECTOR(wire, &record->launches, MOST_LAUNCHES, wire_launch)
    WIRE_VECTOR(wire, &record->buffers, MOST_RECORDED_BUFFERS, wire_launch_buffer)
    if (!wire->out && !launch_record_is_whole(record))
        wire_fail(wire);
}

/* A summary may end before any of its later parts. */
static bool has_more(const struct wire *wire)
{
    return wire->out || wire->at < wire->end;
}

static void wire_notes(struct wire *wire, struct buffer *notes)
{
    size_t length = wire_number(wire, notes->length, LONGEST_NOTES);
    const char *bytes = wire_bytes(wire, notes->data, length);

    if (wire->out || !bytes || !length)
        return;
    if (bytes[length - 1])
        wire_fail(wire);
    else
        buffer_add(notes, bytes, length);
}

static void wire_topics(struct wire *wire, struct report *report)
{
    WIRE_UP_TO(wire, report->step_source, STEP_SOURCES - 1);
    WIRE_UP_TO(wire, report->step_times.count, STEP_SAMPLES);
    for (uint64_t i = 0; i < report->step_times.count; i++) {
        WIRE(wire, report->step_times.samples[i].step);
        WIRE(wire, report->step_times.samples[i].time);
    }
    vector_each (device, &report->devices) {
        vector_each (tensor, &device->tensors_at_peak)
            WIRE_UP_TO(wire, tensor->role, ROLES - 1);
#define X(name) name##_wire(wire, &device->name);
        TOPICS(X)
#undef X
    }
    vector_each (view, &report->failure_views)
        roles_wire(wire, &view->roles);
}

void wire_report(struct wire *wire, struct report *report)
{
    WIRE_UP_TO(wire, report->exact, 1);
    WIRE(wire, report->recorded);
    WIRE(wire, report->lost);
    WIRE(wire, report->steps);
    wire_gauge(wire, &report->pinned);
    wire_notes(wire, &report->notes);
    WIRE_VECTOR(wire, &report->devices, MAX_DEVICES, wire_device)
    if (has_more(wire)) {
        WIRE_VECTOR(wire, &report->findings, MOST_ROWS, wire_finding)
        WIRE_VECTOR(wire, &report->failure_views, 1, wire_device)
    }
    if (has_more(wire))
        wire_flight(wire, &report->flight);
    if (has_more(wire))
        wire_topics(wire, report);
}
