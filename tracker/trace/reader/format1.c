#include "tracker/trace/reader/format1.h"

#include <string.h>

#include "tracker/base/fatal_signals.h"

/* As they were, whatever becomes of the report's own. */
enum {
    WORDS = 3,
    CONTEXTS = 16,
    FACTS = 8,
    SLEEPS = 8,
    LAST_FINDING_ID = 10,
    MOST_ROWS = 1 << 20
};
_Static_assert(COMMAND_WORDS - WORDS >= 0 && MOST_CONTEXTS - CONTEXTS >= 0 &&
                   FINDING_FACTS - FACTS >= 0 && MOST_SLEEPS - SLEEPS >= 0,
               "a report has room for all of format 1");
static const enum moment moments[] = {AT_RESERVED_PEAK, AT_ALLOCATED_PEAK, NOW};
static const enum role roles[] = {ROLE_WEIGHTS, ROLE_GRADIENTS, ROLE_OPTIMIZER, ROLE_ACTIVATIONS,
                                  ROLE_TEMPORARIES};

#define READ_UP_TO(field, most) ((field) = (__typeof__(field))wire_number(wire, 0, most))
#define READ(field) READ_UP_TO(field, UINT64_MAX)
#define READ_OR_UNKNOWN(field) ((field) = (__typeof__(field))(wire_get(wire) - 1))
/* Rows are added as they are read, so a count that lies takes no memory. */
#define READ_VECTOR(vector, most, read_row)                                 \
    for (size_t rows = wire_number(wire, 0, most); rows-- && !wire->bad;) { \
        if (vector_reserve(vector, (vector)->count + 1))                    \
            read_row(wire, &(vector)->items[(vector)->count++]);            \
        else                                                                \
            wire_fail(wire);                                                \
    }

static void read_text(struct wire *wire, char *text, size_t room)
{
    size_t length = wire_number(wire, 0, room - 1);
    const char *bytes = wire_bytes(wire, NULL, length);

    if (bytes) {
        memcpy(text, bytes, length);
        text[length] = '\0';
    }
}

void format1_tick(struct wire *wire, struct process *process)
{
    process->rank = (int32_t)wire_number(wire, 0, INT32_MAX) - 1;
    READ(process->duration);
}

void format1_process(struct wire *wire, struct process *process)
{
    format1_tick(wire, process);
    READ_UP_TO(process->pid, INT32_MAX);
    READ(process->started);
    READ_UP_TO(process->end, END_SIGNAL);
    wire->bad |= process->end == END_KILLED;
    if (process->end == END_SIGNAL)
        READ_UP_TO(process->signal, STANDARD_SIGNALS - 1);
    read_text(wire, process->host, sizeof process->host);
    for (size_t i = 0; i < WORDS; i++)
        read_text(wire, process->command[i], sizeof process->command[i]);
}

static void read_gauge(struct wire *wire, struct gauge *gauge)
{
    READ(gauge->current);
    READ(gauge->peak);
    READ(gauge->peak_time);
    READ(gauge->peak_step);
}

static void read_account(struct wire *wire, struct report_account *account)
{
    READ(account->key.stack);
    READ(account->key.scope);
    READ_UP_TO(account->key.kind, KIND_L3);
    READ_UP_TO(account->key.class, ACCOUNT_INNER_TENSORS);
    READ(account->owner);
    READ(account->holder);
    READ(account->allocations);
    READ(account->turnover);
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        READ(account->at[moments[i]].bytes[RESERVED]);
        READ(account->at[moments[i]].bytes[ALLOCATED]);
        READ(account->at[moments[i]].blocks);
    }
}

static void read_owner(struct wire *wire, struct owner *owner)
{
    READ(owner->name);
    READ(owner->reserved);
    READ(owner->peak);
}

static void read_tensor(struct wire *wire, struct report_tensor *tensor)
{
    READ(tensor->address);
    READ(tensor->size);
    READ(tensor->stack);
    READ(tensor->owner);
}

static void read_device(struct wire *wire, struct report_device *device)
{
    READ(device->backend);
    READ_OR_UNKNOWN(device->index);
    READ(device->name);
    READ(device->uuid);
    READ(device->capacity);
    read_gauge(wire, &device->gauges[RESERVED]);
    read_gauge(wire, &device->gauges[ALLOCATED]);
    READ(device->peak_position);
    READ(device->calls.alloc);
    READ(device->calls.free);
    READ(device->calls.failed);
    READ_OR_UNKNOWN(device->usage.current);
    READ_OR_UNKNOWN(device->usage.peak);
    READ_UP_TO(device->usage.device_wide, 1);
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        READ_OR_UNKNOWN(device->usage.overhead[moments[i]]);
        device->usage.rounding[moments[i]] = UNKNOWN;
    }
    READ(device->timeline.span_length);
    READ_UP_TO(device->timeline.last, TIMELINE_SPANS - 1);
    for (uint64_t span = 0; span <= device->timeline.last; span++) {
        READ(device->timeline.highest[span][RESERVED]);
        READ(device->timeline.highest[span][ALLOCATED]);
    }
    READ(device->context_count);
    for (uint64_t i = 0; i < device->context_count && i < CONTEXTS; i++) {
        READ(device->contexts[i].time);
        READ(device->contexts[i].stack);
    }
    READ_VECTOR(&device->accounts, 1 << 18, read_account)
    READ_VECTOR(&device->owners, 1 << 18, read_owner)
    READ_VECTOR(&device->tensors_at_peak, MOST_TENSORS_LISTED, read_tensor)
}

static void read_finding(struct wire *wire, struct finding *finding)
{
    finding->kind = finding_kind_with_id(wire_number(wire, 0, LAST_FINDING_ID));
    READ(finding->backend);
    READ_OR_UNKNOWN(finding->index);
    READ(finding->bytes);
    READ(finding->stack);
    READ(finding->owner);
    READ(finding->allocated_by);
    READ(finding->freed_by);
    READ(finding->name);
    for (size_t i = 0; i < FACTS; i++)
        READ(finding->facts[i]);
}

static void read_launch(struct wire *wire, struct launch *launch)
{
    READ(launch->time);
    READ(launch->step);
    READ(launch->stream);
    READ(launch->name);
    READ(launch->stack);
    READ_UP_TO(launch->form, LAUNCH_OPERATOR);
    READ_UP_TO(launch->buffer_count, MOST_ARGUMENTS);
}

static void read_launch_buffer(struct wire *wire, struct launch_buffer *buffer)
{
    READ(buffer->address);
    READ(buffer->offset);
    READ(buffer->size);
    READ(buffer->bytes);
    READ(buffer->allocated_by);
    READ(buffer->freed_by);
    READ(buffer->argument);
    READ_UP_TO(buffer->role, ROLE_MEMBER);
    READ_UP_TO(buffer->state, BUFFER_FREED);
    READ_UP_TO(buffer->is_tensor, 1);
}

static void read_roles(struct wire *wire, struct roles_view *view)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        READ(view->now.bytes[roles[i]]);
        READ(view->at_peak.bytes[roles[i]]);
    }
    READ_UP_TO(view->recomputes, 1);
}

static void read_idle_site(struct wire *wire, struct idle_site *site)
{
    READ(site->stack);
    READ(site->owner);
    READ(site->bytes);
    READ(site->segments);
}

static void read_cache(struct wire *wire, struct cache_view *view)
{
    READ_UP_TO(view->peak_is_unknown, 1);
    READ_VECTOR(&view->at_peak.rows, MOST_ROWS, read_idle_site)
    READ_VECTOR(&view->now.rows, MOST_ROWS, read_idle_site)
}

static void read_peaks(struct wire *wire, struct peaks_view *view)
{
    READ_UP_TO(view->count, MOST_EARLIER_PEAKS);
    for (struct earlier_peak *peak = view->items; peak < view->items + view->count; peak++) {
        READ(peak->bytes);
        READ(peak->time);
        READ_UP_TO(peak->fell_to, peak->bytes);
    }
}

static void read_held(struct wire *wire, struct held *held)
{
    READ(held->reserved);
    READ(held->allocated);
    READ(held->blocks);
    READ(held->stack);
    READ(held->owner);
    READ(held->holder);
    READ_UP_TO(held->class, ACCOUNT_INNER_TENSORS);
    READ_UP_TO(held->kind, KIND_L3);
}

static void read_sleeps(struct wire *wire, struct sleeps_view *view)
{
    READ(view->paused);
    READ(view->paused_at_peak);
    READ(view->list.count);
    for (size_t i = 0; i < view->list.count && i < SLEEPS; i++) {
        struct sleep *sleep = &view->list.kept[i];

        READ(sleep->number);
        READ(sleep->start);
        READ(sleep->end);
        READ_UP_TO(sleep->has_ended, 1);
        READ(sleep->paused);
        READ(sleep->reserved);
        READ_OR_UNKNOWN(sleep->overhead);
        READ_VECTOR(&sleep->held, 1 << 14, read_held)
    }
}

static void read_expense(struct wire *wire, struct expense *expense)
{
    READ_UP_TO(expense->cause, CAUSE_GRAPH);
    READ_UP_TO(expense->shared_with, (2U << CAUSE_GRAPH) - 1);
    READ(expense->stack);
    READ(expense->alone);
    READ(expense->shared);
    READ(expense->made);
    READ(expense->live);
}

static void read_overhead(struct wire *wire, struct overhead_view *view)
{
    READ_VECTOR(&view->expenses, MOST_ROWS, read_expense)
    for (size_t i = 0; i < CONTEXTS; i++) {
        if (!READ_UP_TO(view->contexts[i].is_known, 1))
            continue;
        READ_UP_TO(view->contexts[i].is_shared, 1);
        READ(view->contexts[i].bytes);
    }
}

static void read_views(struct wire *wire, struct report_device *device)
{
    vector_each (tensor, &device->tensors_at_peak)
        READ_UP_TO(tensor->role, ROLE_TEMPORARIES);
    read_roles(wire, &device->roles);
    read_cache(wire, &device->cache);
    read_peaks(wire, &device->peaks);
    read_sleeps(wire, &device->sleeps);
    read_overhead(wire, &device->overhead);
    READ_UP_TO(device->pinned.is_known, 1);
    READ(device->pinned.current);
    READ(device->pinned.at_peak);
}

static void read_notes(struct wire *wire, struct buffer *notes)
{
    size_t length = wire_number(wire, 0, 1 << 20);
    const char *bytes = wire_bytes(wire, NULL, length);

    if (bytes && length && bytes[length - 1])
        wire_fail(wire);
    else if (bytes && length)
        buffer_add(notes, bytes, length);
}

void format1_report(struct wire *wire, struct report *report)
{
    READ_UP_TO(report->exact, 1);
    READ(report->recorded);
    READ(report->lost);
    READ(report->steps);
    read_gauge(wire, &report->pinned);
    read_notes(wire, &report->notes);
    READ_VECTOR(&report->devices, MAX_DEVICES, read_device)
    READ_VECTOR(&report->findings, 1 << 18, read_finding)
    READ_VECTOR(&report->failure_views, 1, read_device)
    READ_VECTOR(&report->launch_record.launches, MOST_LAUNCHES, read_launch)
    READ_VECTOR(&report->launch_record.buffers, MOST_RECORDED_BUFFERS, read_launch_buffer)
    if (!launch_record_is_whole(&report->launch_record))
        wire_fail(wire);
    READ_UP_TO(report->step_source, STEPS_BACKWARD);
    READ_UP_TO(report->step_times.count, STEP_SAMPLES);
    for (uint64_t i = 0; i < report->step_times.count; i++) {
        READ(report->step_times.samples[i].step);
        READ(report->step_times.samples[i].time);
    }
    vector_each (device, &report->devices)
        read_views(wire, device);
    vector_each (view, &report->failure_views)
        read_roles(wire, &view->roles);
}
