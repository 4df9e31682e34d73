#include "tracker/analysis/build.h"

#include <stdio.h>
#include <string.h>

#include "tracker/analysis/findings/collect.h"
#include "tracker/analysis/framework.h"
#include "tracker/analysis/views/accounts.h"
#include "tracker/analysis/views/views.h"
#include "tracker/base/sort.h"
#include "tracker/base/units.h"
#include "tracker/ledger/oom/failures.h"
#include "tracker/ledger/totals/devices.h"

#define SHORT_OF_MEMORY "memtrack ran out of host memory; stacks, names or findings may be missing"

/* A copy, so that the ledger's own stays unsettled. */
static struct device settled(const struct ledger *ledger, uint8_t id, uint64_t time)
{
    struct device device = *ledger->devices[id];

    device_settle(ledger, &device);
    device_advance(ledger, &device, time > ledger->time ? time : ledger->time);
    if (device.managed)
        device.usage.overhead[NOW] = UNKNOWN;
    device.usage.rounding[NOW] = device_rounding(&device);
    for (enum moment moment = 0; !device.pages.are_known && moment < MOMENTS; moment++)
        device.usage.rounding[moment] = UNKNOWN;
    return device;
}

static void add_search_notes(struct report *report, const struct holders *holders)
{
    uint64_t named = 0, all = 0;
    char text[200];

    vector_each (holder, &holders->rows) {
        all += holder->bytes;
        named += holder->names.path ? holder->bytes : 0;
    }
    if (all && holders->is_cut_short) {
        snprintf(
            text, sizeof text,
            "the search for holders stopped at its limit, after %s objects; it covered %s of %s",
            format_count(holders->objects).text, format_size(named).text, format_size(all).text);
        report_add_note(report, text, false);
    }
    if (all && holders->lacks_graphs)
        report_add_note(report,
                        "the search for holders left out autograd's graphs and gradients, "
                        "which could not be read safely",
                        false);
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
        report_add_note(report, framework_advice_for(NULL).tensors_unseen, false);
    add_search_notes(report, &device->holders);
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
        !pinned_share(ledger, id).is_known && !failures_ran_out_on(ledger, id))
        return true;
    memcpy(row.contexts, device.contexts, sizeof row.contexts);
    add_device_notes(report, &device);
    if (!vector_push(&report->devices, row))
        return false;
    added = &report->devices.items[report->devices.count - 1];
    complete = accounts_copy(added, ledger, &device, id);
    return views_copy(added, ledger, &device, id) && complete;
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
    complete &= launch_record_copy(&report->launch_record, &ledger->launch_log.record,
                                   ledger->launch_log.kept);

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
