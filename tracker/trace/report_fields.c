#include "tracker/trace/report_fields.h"

#include "tracker/trace/views/holder_names.h"
#include "tracker/trace/views/views.h"

enum {
    MOST_ROWS = 1 << 18,
    LONGEST_NOTES = 1 << 20,
    FIRST_FACT_TAG = 32
};
_Static_assert(FIRST_FACT_TAG + FINDING_FACTS <= SECTION_TAGS, "a fact has a tag");

static void wire_gauge(struct section *section, struct gauge *gauge)
{
    WIRE(section, 1, gauge->current);
    WIRE(section, 2, gauge->peak);
    WIRE(section, 3, gauge->peak_time);
    WIRE(section, 4, gauge->peak_step);
}

static void wire_calls(struct section *section, struct calls *calls)
{
    WIRE(section, 1, calls->alloc);
    WIRE(section, 2, calls->free);
    WIRE(section, 3, calls->failed);
}

static void wire_usage(struct section *section, struct usage *usage)
{
    WIRE_OR_UNKNOWN(section, 1, usage->current, UINT64_MAX);
    WIRE_OR_UNKNOWN(section, 2, usage->peak, UINT64_MAX);
    WIRE_UP_TO(section, 3, usage->device_wide, 1);
    WIRE_OR_UNKNOWN(section, 4, usage->overhead[AT_RESERVED_PEAK], UINT64_MAX);
    WIRE_OR_UNKNOWN(section, 5, usage->overhead[AT_ALLOCATED_PEAK], UINT64_MAX);
    WIRE_OR_UNKNOWN(section, 6, usage->overhead[NOW], UINT64_MAX);
    WIRE_OR_UNKNOWN(section, 7, usage->rounding[AT_RESERVED_PEAK], UINT64_MAX);
    WIRE_OR_UNKNOWN(section, 8, usage->rounding[AT_ALLOCATED_PEAK], UINT64_MAX);
    WIRE_OR_UNKNOWN(section, 9, usage->rounding[NOW], UINT64_MAX);
    WIRE(section, 10, usage->sampled_rounding);
    WIRE_UP_TO(section, 11, usage->others_are_known, 1);
    WIRE(section, 12, usage->others);
}

static void wire_span(struct section *section, uint64_t (*highest)[MEASURES])
{
    WIRE(section, 1, (*highest)[RESERVED]);
    WIRE(section, 2, (*highest)[ALLOCATED]);
}

static void wire_timeline(struct section *section, struct timeline *timeline)
{
    size_t spans = timeline->last + 1;

    WIRE(section, 1, timeline->span_length);
    WIRE_ARRAY(section, 2, timeline->highest, spans, TIMELINE_SPANS, wire_span)
    if (!section_writes(section))
        timeline->last = spans - 1;
}

static void wire_context(struct section *section, struct context_record *context)
{
    WIRE(section, 1, context->time);
    WIRE(section, 2, context->stack);
}

static void wire_holding(struct section *section, struct holding *holding)
{
    WIRE(section, 1, holding->bytes[RESERVED]);
    WIRE(section, 2, holding->bytes[ALLOCATED]);
    WIRE(section, 3, holding->blocks);
}

static void wire_account(struct section *section, struct report_account *account)
{
    WIRE(section, 1, account->key.stack);
    WIRE(section, 2, account->key.scope);
    WIRE_CHOICE(section, 3, account->key.kind, KIND_COUNT - 1);
    WIRE_CHOICE(section, 4, account->key.class, ACCOUNT_INNER_TENSORS);
    WIRE(section, 5, account->owner);
    WIRE(section, 6, account->holder);
    WIRE(section, 7, account->allocations);
    WIRE(section, 8, account->turnover);
    WIRE_SECTION(section, 9, &account->at[AT_RESERVED_PEAK], wire_holding);
    WIRE_SECTION(section, 10, &account->at[AT_ALLOCATED_PEAK], wire_holding);
    WIRE_SECTION(section, 11, &account->at[NOW], wire_holding);
}

static void wire_owner(struct section *section, struct owner *owner)
{
    WIRE(section, 1, owner->name);
    WIRE(section, 2, owner->reserved);
    WIRE(section, 3, owner->peak);
}

static void wire_tensor(struct section *section, struct report_tensor *tensor)
{
    WIRE(section, 1, tensor->address);
    WIRE(section, 2, tensor->size);
    WIRE(section, 3, tensor->stack);
    WIRE(section, 4, tensor->owner);
    WIRE_CHOICE(section, 5, tensor->role, ROLES - 1);
}

static void wire_device(struct section *section, struct report_device *device)
{
    size_t contexts = device->context_count < MOST_CONTEXTS ? device->context_count : MOST_CONTEXTS;

    WIRE(section, 1, device->backend);
    WIRE_OR_UNKNOWN(section, 2, device->index, UINT64_MAX);
    WIRE(section, 3, device->name);
    WIRE(section, 4, device->uuid);
    WIRE(section, 5, device->capacity);
    WIRE_SECTION(section, 6, &device->gauges[RESERVED], wire_gauge);
    WIRE_SECTION(section, 7, &device->gauges[ALLOCATED], wire_gauge);
    WIRE(section, 8, device->peak_position);
    WIRE_SECTION(section, 9, &device->calls, wire_calls);
    WIRE_SECTION(section, 10, &device->usage, wire_usage);
    WIRE_SECTION(section, 11, &device->timeline, wire_timeline);
    WIRE(section, 12, device->context_count);
    WIRE_ARRAY(section, 13, device->contexts, contexts, MOST_CONTEXTS, wire_context)
    WIRE_VECTOR(section, 14, &device->accounts, MOST_ROWS, wire_account)
    WIRE_VECTOR(section, 15, &device->owners, MOST_ROWS, wire_owner)
    WIRE_VECTOR(section, 16, &device->tensors_at_peak, MOST_TENSORS_LISTED, wire_tensor)
    WIRE_SECTION(section, 17, device, views_wire);
}

static void wire_finding(struct section *section, struct finding *finding)
{
    uint64_t id = section_number(section, 1, finding_id(finding->kind), UINT64_MAX);

    if (!section_writes(section))
        finding->kind = finding_kind_with_id(id);
    WIRE(section, 2, finding->backend);
    WIRE_OR_UNKNOWN(section, 3, finding->index, UINT64_MAX);
    WIRE(section, 4, finding->bytes);
    WIRE(section, 5, finding->stack);
    WIRE(section, 6, finding->owner);
    WIRE(section, 7, finding->allocated_by);
    WIRE(section, 8, finding->freed_by);
    WIRE(section, 9, finding->name);
    WIRE_SECTION(section, 10, &finding->holder, wire_holder_names);
    for (unsigned i = 0; i < FINDING_FACTS; i++)
        WIRE(section, FIRST_FACT_TAG + i, finding->facts[i]);
}

/* By id, so that the order in which reports list the kinds is no part of a trace. */
static void write_findings(struct section *section, unsigned tag, struct report *report)
{
    for (unsigned id = 0; id <= UINT8_MAX; id++) {
        enum finding_kind kind = finding_kind_with_id(id);

        vector_each (finding, &report->findings) {
            if (finding->kind == kind)
                WIRE_SECTION(section, tag, finding, wire_finding);
        }
    }
}

/* Into the order of a report, less the kinds of a later release. */
static void read_findings(struct section *section, unsigned tag, struct report *report)
{
    __typeof__(report->findings) stored;

    WIRE_VECTOR(section, tag, &report->findings, MOST_ROWS, wire_finding)
    stored = report->findings;
    report->findings = (__typeof__(stored)){0};
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        vector_each (finding, &stored) {
            if (finding->kind == kind && !vector_push(&report->findings, *finding))
                wire_fail(section->wire);
        }
    }
    section->wire->skipped |= report->findings.count < stored.count;
    vector_free(&stored);
}

static void wire_launch(struct section *section, struct launch *launch)
{
    WIRE(section, 1, launch->time);
    WIRE(section, 2, launch->step);
    WIRE(section, 3, launch->stream);
    WIRE(section, 4, launch->name);
    WIRE(section, 5, launch->stack);
    WIRE_CHOICE(section, 6, launch->form, LAUNCH_OPERATOR);
    WIRE_UP_TO(section, 7, launch->buffer_count, MOST_ARGUMENTS);
}

static void wire_launch_buffer(struct section *section, struct launch_buffer *buffer)
{
    WIRE(section, 1, buffer->address);
    WIRE(section, 2, buffer->offset);
    WIRE(section, 3, buffer->size);
    WIRE(section, 4, buffer->bytes);
    WIRE(section, 5, buffer->allocated_by);
    WIRE(section, 6, buffer->freed_by);
    WIRE(section, 7, buffer->argument);
    WIRE_CHOICE(section, 8, buffer->role, BUFFER_ROLES - 1);
    WIRE_CHOICE(section, 9, buffer->state, BUFFER_FREED);
    WIRE_UP_TO(section, 10, buffer->is_tensor, 1);
}

static void wire_launch_record(struct section *section, struct launch_record *record)
{
    WIRE_VECTOR(section, 1, &record->launches, MOST_LAUNCHES, wire_launch)
    WIRE_VECTOR(section, 2, &record->buffers, MOST_RECORDED_BUFFERS, wire_launch_buffer)
    if (!section_writes(section) && !launch_record_is_whole(record))
        wire_fail(section->wire);
}

static void wire_notes(struct section *section, unsigned tag, struct buffer *notes)
{
    size_t length = notes->length;
    const char *bytes = section_bytes(section, tag, notes->data, &length);

    if (section_writes(section) || !length)
        return;
    if (length > LONGEST_NOTES || bytes[length - 1])
        wire_fail(section->wire);
    else
        buffer_add(notes, bytes, length);
}

static void wire_step_time(struct section *section, struct step_time *sample)
{
    WIRE(section, 1, sample->step);
    WIRE(section, 2, sample->time);
}

/* A reader of an earlier release refuses a second row under the first one's tag. */
static void wire_failure_views(struct section *section, struct report *report)
{
    __typeof__(report->failure_views) *views = &report->failure_views;

    for (size_t i = 0; i < (section_writes(section) ? views->count : MOST_FAILURE_VIEWS); i++) {
        struct section inner;

        if (!section_open(&inner, section, i ? 13 : 11))
            return;
        if (!section_writes(section) && !vector_push(views, (struct report_device){0})) {
            wire_fail(section->wire);
            return;
        }
        wire_device(&inner, &views->items[i]);
        section_close(&inner);
    }
}

void wire_report(struct wire *wire, struct report *report)
{
    struct step_times *times = &report->step_times;
    struct section section;

    section_begin(&section, wire);
    WIRE_UP_TO(&section, 1, report->exact, 1);
    WIRE(&section, 2, report->recorded);
    WIRE(&section, 3, report->lost);
    WIRE(&section, 4, report->steps);
    WIRE_CHOICE(&section, 5, report->step_source, STEP_SOURCES - 1);
    WIRE_ARRAY(&section, 6, times->samples, times->count, STEP_SAMPLES, wire_step_time)
    WIRE_SECTION(&section, 7, &report->pinned, wire_gauge);
    wire_notes(&section, 8, &report->notes);
    WIRE_VECTOR(&section, 9, &report->devices, MAX_DEVICES, wire_device)
    (wire->out ? write_findings : read_findings)(&section, 10, report);
    wire_failure_views(&section, report);
    WIRE_SECTION(&section, 12, &report->launch_record, wire_launch_record);
    section_end(&section);
}
