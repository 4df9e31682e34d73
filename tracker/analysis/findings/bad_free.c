/* Frees that the vendor refused. */
#include <inttypes.h>

#include "tracker/analysis/findings/findings.h"
#include "tracker/base/units.h"

enum {
    ADDRESS = 0,
    SORT = 1,
    COUNT = 2
};

void bad_free_find(struct report *report, const struct ledger *ledger)
{
    vector_each (bad, &ledger->incidents.bad_frees) {
        findings_add(
            report, ledger,
            (struct finding){
                .kind = FINDING_BAD_FREE,
                .device = bad->block.device,
                .bytes = bad->block.size,
                .stack = bad->stack,
                .allocated_by = bad->block.allocated_by,
                .freed_by = bad->block.freed_by,
                .facts = {[ADDRESS] = bad->block.address, [SORT] = bad->sort, [COUNT] = bad->count},
            });
    }
}

void bad_free_explain(struct buffer *out, const struct report *report,
                      const struct finding *finding)
{
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_format(out, " tried to free 0x%" PRIx64, finding->facts[ADDRESS]);
    if (finding->facts[SORT] == FREED_TWICE)
        buffer_format(out, ", a block of %s that was already freed",
                      format_size(finding->bytes).text);
    else if (finding->facts[SORT] == INSIDE_A_BLOCK)
        buffer_add_text(out, ", which lies inside a block and not at its start");
    else
        buffer_add_text(out, ", which was never allocated, or was freed long before");
    if (finding->freed_by) {
        buffer_add_text(out, " by ");
        finding_write_site(out, report, finding->freed_by, 0);
    }
    if (finding->allocated_by) {
        buffer_add_text(out, ". The block came from ");
        finding_write_site(out, report, finding->allocated_by, 0);
    }
    if (finding->facts[COUNT] > 1)
        buffer_format(out, ". This happened %s times", format_count(finding->facts[COUNT]).text);
    buffer_add_text(out, ".");
}
