/* Lists the frees that the vendor refused. */
#include "tracker/analysis/findings/bad_free/bad_free.h"
#include "tracker/analysis/findings/detector.h"

void bad_free_find(struct report *report, const struct ledger *ledger)
{
    vector_each (bad, &ledger->bad_frees) {
        findings_add(report, ledger,
                     (struct finding){
                         .kind = FINDING_BAD_FREE,
                         .device = bad->block.device,
                         .bytes = bad->block.size,
                         .stack = bad->stack,
                         .allocated_by = bad->block.allocated_by,
                         .freed_by = bad->block.freed_by,
                         .facts = {[BAD_FREE_ADDRESS] = bad->block.address,
                                   [BAD_FREE_SORT] = bad->sort,
                                   [BAD_FREE_COUNT] = bad->count},
                     });
    }
}
