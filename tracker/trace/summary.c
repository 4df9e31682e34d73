#include "tracker/trace/summary.h"

#include "tracker/base/sort.h"
#include "tracker/trace/catalog_chunks.h"
#include "tracker/trace/format.h"
#include "tracker/trace/process_fields.h"
#include "tracker/trace/report_fields.h"
#include "tracker/trace/views/views.h"

/* It is written again and again for the rest of the run. */
enum {
    LARGEST_SUMMARY = 4 << 20,
    FIRST_SITE_LIMIT = 4096,
    MOST_SITES_TRIED = 1 << 15 /* more would hardly fit, and the try takes long */
};

struct wanted {
    const struct catalog *catalog;
    struct table ids;
    bool failed;
};

/* True the first time. */
static bool want(struct wanted *wanted, enum catalog_table table, uint32_t id)
{
    if (!id || table_get(&wanted->ids, id, table))
        return false;
    wanted->failed |= !table_put(&wanted->ids, id, table, 1);
    return !wanted->failed;
}

static void want_binary(struct wanted *wanted, uint32_t id)
{
    want(wanted, CATALOG_BINARIES, id);
    want(wanted, CATALOG_NAMES, catalog_binary(wanted->catalog, id).path);
    want(wanted, CATALOG_NAMES, catalog_binary(wanted->catalog, id).build_id);
}

static void want_frame(struct wanted *wanted, uint32_t id)
{
    struct frame frame;

    if (!want(wanted, CATALOG_FRAMES, id))
        return;
    want(wanted, CATALOG_NAMINGS, catalog_naming_of(wanted->catalog, id));
    frame = catalog_frame(wanted->catalog, id);
    want_binary(wanted, frame.binary);
    want(wanted, CATALOG_NAMES, frame.function);
    want(wanted, CATALOG_NAMES, frame.file);
}

static void want_stack(void *argument, uint32_t id)
{
    struct wanted *wanted = argument;
    const struct stack *stack = catalog_stack(wanted->catalog, id);

    if (!want(wanted, CATALOG_STACKS, id))
        return;
    want(wanted, CATALOG_NAMES, stack->owner);
    want_binary(wanted, stack->caller);
    for (uint32_t i = 0; i < stack->count; i++)
        want_frame(wanted, stack->frames[i]);
}

static void want_holder(struct wanted *wanted, const struct holder_names *holder)
{
    want(wanted, CATALOG_NAMES, holder->path);
    want(wanted, CATALOG_NAMES, holder->function);
    want(wanted, CATALOG_NAMES, holder->shared_with);
    want(wanted, CATALOG_NAMES, holder->largest_path);
    want(wanted, CATALOG_NAMES, holder->shape);
}

static void want_device(struct wanted *wanted, const struct report_device *device)
{
    want(wanted, CATALOG_NAMES, device->backend);
    want(wanted, CATALOG_NAMES, device->name);
    want(wanted, CATALOG_NAMES, device->uuid);
    for (size_t i = 0; i < MOST_CONTEXTS; i++)
        want_stack(wanted, device->contexts[i].stack);
    views_visit_stacks(device, want_stack, wanted);
    vector_each (holder, &device->holders.found.rows)
        want_holder(wanted, &holder->names);
    vector_each (owner, &device->owners)
        want(wanted, CATALOG_NAMES, owner->name);
    vector_each (account, &device->accounts) {
        want_stack(wanted, account->key.stack);
        want(wanted, CATALOG_NAMES, account->owner);
        for (uint32_t id = account->key.scope; want(wanted, CATALOG_SCOPES, id);
             id = catalog_scope(wanted->catalog, id).parent)
            want(wanted, CATALOG_NAMES, catalog_scope(wanted->catalog, id).name);
    }
}

static void want_launches(struct wanted *wanted, const struct launch_record *record)
{
    vector_each (launch, &record->launches) {
        want(wanted, CATALOG_NAMES, launch->name);
        want_stack(wanted, launch->stack);
    }
    vector_each (buffer, &record->buffers) {
        want_stack(wanted, buffer->allocated_by);
        want_stack(wanted, buffer->freed_by);
    }
}

static void write_whole(struct buffer *out, struct report *report)
{
    struct wanted wanted = {.catalog = report->catalog};
    struct process process = report->process;
    size_t start;

    vector_each (device, &report->devices)
        want_device(&wanted, device);
    vector_each (view, &report->failure_views)
        want_device(&wanted, view);
    vector_each (finding, &report->findings) {
        want_stack(&wanted, finding->stack);
        want_stack(&wanted, finding->allocated_by);
        want_stack(&wanted, finding->freed_by);
        want(&wanted, CATALOG_NAMES, finding->name);
        want_holder(&wanted, &finding->holder);
    }
    want_launches(&wanted, &report->launch_record);
    buffer_truncate(out, 0);
    trace_add_header(out);
    process.end = END_RUNNING;
    trace_add_process(out, process, false);
    catalog_chunks_write(out, report->catalog, &(struct catalog_cursor){{0}}, &wanted.ids);
    start = chunk_begin(out);
    wire_report(&(struct wire){.out = out}, report);
    chunk_end(out, start, CHUNK_SUMMARY);
    if (report->process.end != END_RUNNING)
        trace_add_process(out, report->process, false);
    out->failed |= wanted.failed;
    table_free(&wanted.ids);
}

static uint64_t weight_of(const struct report_account *account)
{
    uint64_t weight = 0;

    for (enum moment moment = 0; moment <= NOW; moment++)
        weight += account->at[moment].bytes[RESERVED] + account->at[moment].bytes[ALLOCATED];
    return weight;
}

static int heaviest_first(const void *first, const void *second)
{
    const struct report_account *a = first, *b = second;

    return weight_of(a) != weight_of(b) ? ORDER(weight_of(b), weight_of(a))
                                        : ORDER(b->turnover, a->turnover);
}

static void absorb(struct report_account *sum, const struct report_account *account)
{
    sum->allocations += account->allocations;
    sum->turnover += account->turnover;
    for (enum moment moment = 0; moment <= NOW; moment++) {
        sum->at[moment].blocks += account->at[moment].blocks;
        for (enum measure measure = 0; measure < MEASURES; measure++)
            sum->at[moment].bytes[measure] += account->at[moment].bytes[measure];
    }
}

static bool are_alike(const struct report_account *a, const struct report_account *b)
{
    return a->owner == b->owner && a->holder == b->holder && a->key.kind == b->key.kind &&
           a->key.class == b->key.class;
}

static void merge_small_sites(struct report_device *device, size_t kept)
{
    struct report_account *accounts = device->accounts.items;
    size_t count = kept;

    device->tensors_at_peak.count = 0;
    views_shrink(device, kept);
    for (size_t i = kept; i < MOST_CONTEXTS; i++)
        device->contexts[i].stack = 0;
    if (device->accounts.count <= kept)
        return;
    vector_sort_first(&device->accounts, kept, heaviest_first);
    for (size_t i = kept; i < device->accounts.count; i++) {
        size_t sum = kept;

        while (sum < count && !are_alike(&accounts[sum], &accounts[i]))
            sum++;
        if (sum < count) {
            absorb(&accounts[sum], &accounts[i]);
        } else {
            accounts[count] = accounts[i];
            accounts[count].key.stack = accounts[count].key.scope = 0;
            count++;
        }
    }
    device->accounts.count = count;
}

/* Doubles the spans. False when there is only one. */
static bool coarsen(struct timeline *timeline)
{
    if (!timeline->last)
        return false;
    for (uint64_t span = 1; span <= timeline->last; span++) {
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            uint64_t *merged = &timeline->highest[span / 2][measure];

            if (span % 2 == 0 || timeline->highest[span][measure] > *merged)
                *merged = timeline->highest[span][measure];
        }
    }
    timeline->last /= 2;
    timeline->span_length *= 2;
    return true;
}

static void drop_stacks(struct finding *finding)
{
    finding->stack = finding->allocated_by = finding->freed_by = 0;
}

static void keep_sites(struct report *report, size_t kept)
{
    report_add_note(report,
                    "to fit the trace's summary, the smallest sites are merged and have no "
                    "stack or scope, and single tensors are not listed",
                    false);
    vector_each (device, &report->devices)
        merge_small_sites(device, kept);
    vector_each (view, &report->failure_views)
        merge_small_sites(view, kept);
    for (size_t i = kept; i < report->findings.count; i++)
        drop_stacks(&report->findings.items[i]);
}

void summary_trim(struct report *report)
{
    size_t sites = 0;

    vector_each (device, &report->devices)
        sites += device->accounts.count;
    if (sites <= MOST_SITES_TRIED)
        return;
    keep_sites(report, FIRST_SITE_LIMIT);
    vector_each (device, &report->devices) {
        __typeof__(device->accounts) few = {0};
        bool complete = true;

        vector_each (account, &device->accounts)
            complete &= vector_push(&few, *account);
        vector_free(complete ? &device->accounts : &few);
        if (complete)
            device->accounts = few;
    }
}

void summary_write(struct buffer *out, struct report *report, uint64_t most_bytes)
{
    size_t kept = FIRST_SITE_LIMIT;

    most_bytes = most_bytes < LARGEST_SUMMARY ? most_bytes : LARGEST_SUMMARY;
    summary_trim(report);
    write_whole(out, report);
    while (out->length > most_bytes && report->launch_record.launches.count > 1) {
        report_add_note(report, "to fit the trace's summary, the oldest launches are left out",
                        false);
        launch_record_trim(&report->launch_record, report->launch_record.launches.count / 2);
        write_whole(out, report);
    }
    for (bool can_shrink = true; out->length > most_bytes && can_shrink; kept /= 2) {
        keep_sites(report, kept);
        write_whole(out, report);
        can_shrink = kept;
    }
    for (bool can_shrink = true; out->length > most_bytes && can_shrink;) {
        can_shrink = false;
        vector_each (device, &report->devices)
            can_shrink |= coarsen(&device->timeline);
        write_whole(out, report);
    }
}
