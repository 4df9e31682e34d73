/* Finds the largest unused graph of each device, if it raised the peak or is a whole loop's. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/unused_graph/unused_graph.h"
#include "tracker/ledger/growth/rises.h"
#include "tracker/ledger/totals/graphs.h"

enum {
    WHOLE_LOOP = 8 /* rounds */
};

static void find_on_device(struct report *report, const struct ledger *ledger, uint8_t id)
{
    const struct device *device = ledger->devices[id];
    const struct gauge *allocated = &device->gauges[ALLOCATED];
    bool has_ended_well = process_has_finished(&report->process) && !report->process.has_failed &&
                          !report->stops_early;
    struct graph_top graph = graphs_largest_unused(ledger, id, has_ended_well);
    uint64_t peak = gauge_highest(allocated);
    uint64_t without = graph.rest + graph.needed, elsewhere = ledger->graphs[id].peak_without;
    uint64_t saves = bytes_less(peak, without > elsewhere ? without : elsewhere);

    if (bytes_less(graph.bytes, graph.needed) >= bytes_that_matter(device) &&
        (saves >= bytes_that_matter(device) || graph.rounds >= WHOLE_LOOP))
        findings_add(
            report, ledger,
            (struct finding){.kind = FINDING_UNUSED_GRAPH,
                             .device = id,
                             .bytes = graph.bytes,
                             .stack = graph.stack,
                             .facts = {[GRAPH_TENSORS] = graph.tensors,
                                       [GRAPH_CALLS_KEPT] =
                                           graph.freed <= 1 && graph.rounds > 2 ? graph.rounds : 0,
                                       [GRAPH_SAVES] = saves}});
}

void unused_graph_find(struct report *report, const struct ledger *ledger)
{
    /* A snapshot's graphs are a guess, which a line that also runs with gradients off would upset.
     */
    if (report->process.end == END_SNAPSHOT)
        return;
    for (size_t id = DEVICE_PINNED + 1; id < MAX_DEVICES; id++) {
        if (ledger->devices[id])
            find_on_device(report, ledger, (uint8_t)id);
    }
}
