/* Says what was wrong with the address. */
#include <inttypes.h>

#include "tracker/analysis/findings/bad_free/bad_free.h"
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/base/units.h"
#include "tracker/ledger/books/frees.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_format(out, " tried to free 0x%" PRIx64, finding->facts[BAD_FREE_ADDRESS]);
    if (finding->facts[BAD_FREE_SORT] == FREED_TWICE)
        buffer_format(out, ", a block of %s that was already freed",
                      format_size(finding->bytes).text);
    else if (finding->facts[BAD_FREE_SORT] == INSIDE_A_BLOCK)
        buffer_add_text(out, ", which lies inside a block and not at its start");
    else
        buffer_add_text(out, ", which was never allocated, or was freed long before");
    finding_write_known_site(out, report, " by ", finding->freed_by);
    finding_write_known_site(out, report, ". The block came from ", finding->allocated_by);
    if (finding->facts[BAD_FREE_COUNT] > 1)
        buffer_format(out, ". This happened %s times",
                      format_count(finding->facts[BAD_FREE_COUNT]).text);
    buffer_add_text(out, ".");
}

const struct finding_descriptor bad_free_descriptor = {.severity = SEVERITY_ERROR,
                                                       .explain = explain};
