/* A failure at which a free piece fitted, but was out of the request's reach. */
#include "tracker/analysis/findings/oom.h"
#include "tracker/base/units.h"

static const struct reason {
    const char *name, *words;
} reasons[STRANDINGS] = {
    [STRANDED_UNKNOWN] =
        {NULL,
         "It may have been waiting for another stream after record_stream: synchronize that stream "
         "first, or order the two with wait_stream in place of record_stream. Or it may be in "
         "another private pool (a MemPool, a CUDA graph): share that pool, or delete it."},
    [STRANDED_BY_STREAM] =
        {"stream",
         "It belongs to another stream, and PyTorch reuses memory only on the stream that first "
         "asked for it. Allocate both on one stream, or free the rest of that segment."},
    [STRANDED_IN_GRAPH] =
        {"graph",
         "It belongs to a CUDA graph's private pool. Delete graphs that are done with, or let them "
         "share one pool with torch.cuda.graph(..., pool=...)."},
    [STRANDED_BY_CAPTURE] =
        {"capture",
         "The request was being captured into a CUDA graph, which draws only on its private pool. "
         "Free what you can and call torch.cuda.empty_cache() before the capture."},
    [STRANDED_BY_POOL] =
        {"pool",
         "A MemPool keeps its memory apart, and the piece or the request was in one. Delete a pool "
         "that is done with, or create it with use_on_oom=True; before using one, call "
         "torch.cuda.empty_cache()."},
    [STRANDED_PENDING] =
        {"pending",
         "It was freed after record_stream, and during a capture such a free waits for the capture "
         "to end. Order the streams with wait_stream in place of record_stream."},
};

static const struct reason *reason_of(const struct finding *finding)
{
    uint64_t number = finding->facts[STRANDED_REASON];

    return &reasons[number < STRANDINGS ? number : STRANDED_UNKNOWN];
}

const char *stranded_reason_name(const struct finding *finding)
{
    return reason_of(finding)->name;
}

void stranded_find(struct report *report, const struct ledger *ledger)
{
    vector_each (failure, &ledger->incidents.failures) {
        const struct pieces *pieces = &failure->pieces;
        uint64_t count;

        if (pieces->stranded && oom_first_at_site(report, ledger, failure, &count))
            findings_add(
                report, ledger,
                (struct finding){
                    .kind = FINDING_STRANDED,
                    .device = failure->device,
                    .bytes = pieces->stranded,
                    .stack = failure->stack,
                    .allocated_by = pieces->stranded_stack,
                    .facts = {[OOM_REQUEST] = failure->size, [STRANDED_REASON] = pieces->reason}});
    }
}

void stranded_explain(struct buffer *out, const struct report *report,
                      const struct finding *finding)
{
    buffer_format(out, "A free piece of %s on ", format_size(finding->bytes).text);
    finding_write_device(out, report, finding);
    buffer_format(out, " would have fitted the %s that ",
                  format_size(finding->facts[OOM_REQUEST]).text);
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, " asked for, but was out of reach");
    if (finding->allocated_by) {
        buffer_add_text(out, ", in a segment created by ");
        finding_write_site(out, report, finding->allocated_by, 0);
    }
    buffer_format(out, ". %s", reason_of(finding)->words);
}
