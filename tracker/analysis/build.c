#include "tracker/analysis/report.h"

#include <string.h>

#include "tracker/analysis/findings/findings.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/sort.h"
#include "tracker/ledger/pauses.h"

#define SHORT_OF_MEMORY "memtrack ran out of host memory; stacks, names or findings may be missing"

const char *const kind_names[KIND_COUNT] = {
#define X(constant, number, name) [constant] = (name),
    MEMORY_KINDS(X)
#undef X
};

const char *const process_end_names[] = {[END_RUNNING] = "running",
                                         [END_EXIT] = "exit",
                                         [END_KILLED] = "killed",
                                         [END_SIGNAL] = "signal",
                                         [END_EXEC] = "exec"};

const char *const step_source_names[STEP_SOURCES] = {[STEPS_MARKED] = "memtrack_step",
                                                     [STEPS_OPTIMIZER] = "optimizer",
                                                     [STEPS_BACKWARD] = "backward"};

const char *report_step_word(const struct report *report, bool plural)
{
    if (report->step_source == STEPS_BACKWARD)
        return plural ? "backward passes" : "backward pass";
    return plural ? "steps" : "step";
}

void report_add_note(struct report *report, const char *text, bool inexact)
{
    const char *known = NULL;

    while (text && (known = report_next_note(report, known)) && strcmp(known, text) != 0)
        continue;
    if (text && !known)
        buffer_add(&report->notes, text, strlen(text) + 1);
    report->exact &= !inexact;
}

const char *report_next_note(const struct report *report, const char *note)
{
    size_t next = note ? (size_t)(note - report->notes.data) + strlen(note) + 1 : 0;

    return next < report->notes.length ? report->notes.data + next : NULL;
}

static struct report_account describe_account(const struct ledger *ledger,
                                              const struct account *account)
{
    return (struct report_account){
        .key = account->key,
        .owner = ledger->owners.items[account->owner].name,
        .holder =
            ledger->owners.items[account->key.holder ? account->key.holder - 1u : account->owner]
                .name,
        .allocations = account->allocations,
        .turnover = account->turnover,
    };
}

static bool copy_accounts(struct report_device *row, const struct ledger *ledger, uint8_t id)
{
    bool complete = true;

    for (size_t i = 1; i < ledger->accounts.count; i++) {
        const struct account *account = &ledger->accounts.items[i];
        struct report_account copy = describe_account(ledger, account);

        if (account->key.device != id)
            continue;
        for (enum moment moment = 0; moment <= NOW; moment++)
            copy.at[moment] = account_holding(ledger, account, moment);
        complete &= vector_push(&row->accounts, copy);
    }
    vector_each (owner, &ledger->owners) {
        struct owner copy = *owner;

        copy.peak = copy.reserved > copy.peak ? copy.reserved : copy.peak;
        complete &= owner->device != id || vector_push(&row->owners, copy);
    }
    return complete;
}

static int largest_first(const void *first, const void *second)
{
    const struct report_tensor *a = first, *b = second;

    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->address, b->address);
}

static void keep_largest(struct report_device *row)
{
    vector_sort(&row->tensors_at_peak, largest_first);
    if (row->tensors_at_peak.count > MOST_TENSORS_LISTED)
        row->tensors_at_peak.count = MOST_TENSORS_LISTED;
}

static void list_tensor(struct report_device *row, const struct ledger *ledger,
                        struct tensor_record tensor)
{
    const struct account *account = &ledger->accounts.items[tensor.account];
    struct report_tensor copy = {tensor.address, tensor.size, account->key.stack,
                                 ledger->owners.items[account->owner].name,
                                 roles_of_gone(ledger, tensor.role)};

    if (vector_push(&row->tensors_at_peak, copy) &&
        row->tensors_at_peak.count == 4 * MOST_TENSORS_LISTED)
        keep_largest(row);
}

static void list_tensors(struct report_device *row, const struct ledger *ledger,
                         const struct device *settled, uint8_t id)
{
    vector_each (tensor, &settled->gone_since_peak)
        list_tensor(row, ledger, *tensor);
    vector_each (block, &ledger->blocks) {
        if (block->state & (BLOCK_INNER | BLOCK_TENSOR) && block->device == id &&
            pauses_awake_since(ledger, block) < settled->peak_position)
            list_tensor(row, ledger,
                        (struct tensor_record){block->address, block->size, block->account,
                                               roles_of_live(ledger, block)});
    }
    keep_largest(row);
}

/* A copy, so that the ledger's own stays unsettled. */
static struct device settled(const struct ledger *ledger, uint8_t id, uint64_t time)
{
    struct device device = *ledger->devices[id];

    device_settle(ledger, &device);
    device_advance(&device, time > ledger->time ? time : ledger->time);
    if (device.managed)
        device.usage.overhead[NOW] = UNKNOWN;
    device.usage.rounding[NOW] = device_rounding(&device);
    for (enum moment moment = 0; !device.pages.are_known && moment < MOMENTS; moment++)
        device.usage.rounding[moment] = UNKNOWN;
    return device;
}

static void add_device_notes(struct report *report, const struct device *device)
{
    if (device->tensors_disagree)
        report_add_note(
            report,
            "the tensors seen disagree with their allocator's total or blocks, so allocated "
            "may be wrong; reserved is not affected",
            true);
    if (device->has_segments && !device->has_tensors)
        report_add_note(report, framework_advice_for(NULL)->tensors_unseen, false);
}

static bool add_device(struct report *report, const struct ledger *ledger, uint8_t id)
{
    const struct device device = settled(ledger, id, report->process.duration);
    struct report_device row = {
        .backend = device.backend,
        .name = device.name,
        .uuid = device.uuid,
        .index = device.index,
        .capacity = device.capacity,
        .gauges = {device.gauges[RESERVED], device.gauges[ALLOCATED]},
        .peak_position = device.peak_position,
        .calls = device.calls,
        .usage = device.usage,
        .timeline = device.timeline,
        .context_count = device.context_count,
    };
    struct report_device *added;
    bool complete;

    /* A name that was only ever given for blocks inside another device's. */
    if (!device.context_count && !device.calls.alloc && !device.calls.failed && !device.clock &&
        !pinned_share(ledger, id).is_known && !incidents_ran_out_on(ledger, id))
        return true;
    memcpy(row.contexts, device.contexts, sizeof row.contexts);
    add_device_notes(report, &device);
    if (!vector_push(&report->devices, row))
        return false;
    added = &report->devices.items[report->devices.count - 1];
    list_tensors(added, ledger, &device, id);
    complete = copy_accounts(added, ledger, id);
#define X(name) complete &= name##_copy(added, ledger, &device, id);
    TOPICS(X)
#undef X
    return complete;
}

bool report_add_failure_view(struct report *report, const struct ledger *ledger,
                             const struct failure *failure)
{
    struct report_device view = {.usage = usage_of_view(ledger->incidents.snapshot_overhead,
                                                        ledger->incidents.snapshot_rounding)};
    bool complete = true;

    vector_each (row, &ledger->incidents.snapshot) {
        struct report_account copy =
            describe_account(ledger, &ledger->accounts.items[row->account]);

        copy.at[NOW] = row->holding;
        complete &= vector_push(&view.accounts, copy);
    }
    view.roles.recomputes = ledger->phases.recomputes;
    view.roles.now = ledger->devices[failure->device]->roles.at_failure;
    view.gauges[ALLOCATED].peak_time = failure->time;
    if (complete && vector_push(&report->failure_views, view))
        return true;
    vector_free(&view.accounts);
    return false;
}

static int by_backend_and_index(const void *first, const void *second)
{
    const struct report_device *a = first, *b = second;

    return a->backend != b->backend ? ORDER(a->backend, b->backend)
                                    : ORDER((uint32_t)a->index, (uint32_t)b->index);
}

void report_build(struct report *report, const struct ledger *ledger, const struct catalog *catalog,
                  const struct process *process)
{
    bool complete = !ledger->out_of_memory;

    *report = (struct report){
        .catalog = catalog,
        .process = *process,
        .exact = true,
        .recorded = ledger->events - ledger->lost,
        .lost = ledger->lost,
        .steps = ledger->steps,
        .step_source = ledger->step_source,
        .step_times = ledger->step_times,
    };
    if (ledger->devices[DEVICE_PINNED])
        report->pinned = settled(ledger, DEVICE_PINNED, 0).gauges[RESERVED];
    for (size_t id = DEVICE_PINNED + 1; id < MAX_DEVICES; id++) {
        if (ledger->devices[id])
            complete &= add_device(report, ledger, (uint8_t)id);
    }
    vector_sort(&report->devices, by_backend_and_index);
    findings_collect(report, ledger);
    complete &= launch_record_copy(&report->flight, &ledger->flight.record, ledger->flight.kept);

    vector_each (note, &ledger->notes)
        report_add_note(report, catalog_name(catalog, note->text), note->inexact);
    if (ledger->lost)
        report_add_note(report, "a thread stopped while it was recording an event", true);
    if (ledger->detail_lost)
        report_add_note(report, "there were too many sites to keep apart; later ones have no stack",
                        false);
    if (!complete)
        report_add_note(report, "memtrack ran out of host memory and left blocks out", true);
    else if (memory_ran_short())
        report_add_note(report, SHORT_OF_MEMORY, false);
}

static void free_device(struct report_device *device)
{
    vector_free(&device->accounts);
    vector_free(&device->owners);
    vector_free(&device->tensors_at_peak);
#define X(name) name##_view_free(&device->name);
    TOPICS(X)
#undef X
}

void report_free(struct report *report)
{
    buffer_free(&report->notes);
    vector_each (device, &report->devices)
        free_device(device);
    vector_each (view, &report->failure_views)
        free_device(view);
    vector_free(&report->failure_views);
    vector_free(&report->devices);
    launch_record_free(&report->flight);
    vector_free(&report->findings);
}
