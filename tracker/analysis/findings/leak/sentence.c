/* Says what was never freed, and when to free it. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/leak/leak.h"
#include "tracker/base/units.h"
#include "tracker/ledger/books/registrations.h"

static const char *advice_for(uint64_t reason)
{
    switch (reason) {
    case LEFTOVER_AFTER_END:
        return " after its registration with the device ended. Free it once it is unregistered.";
    case LEFTOVER_AFTER_REPEAT:
        return ", left behind by registering twice. Unregister and free the first buffer first.";
    case LEFTOVER_HALF_WAY:
        return ", left by a registration that failed half way. Free it on that path too.";
    default:
        return ". Free what it allocates once that is no longer needed.";
    }
}

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_format(out, " never freed %s in %s block%s on ", format_size(finding->bytes).text,
                  format_count(finding->facts[LEAK_BLOCKS]).text,
                  finding->facts[LEAK_BLOCKS] == 1 ? "" : "s");
    finding_write_device(out, report, finding);
    buffer_add_text(out, advice_for(finding->facts[LEAK_REASON]));
}

const struct finding_descriptor leak_descriptor = {.severity = SEVERITY_WARNING,
                                                   .explain = explain};
