/* What the program's own code never freed, and what anyone left behind from a registration. */
#include "tracker/analysis/findings/sites.h"
#include "tracker/base/units.h"

enum {
    BLOCKS = 0,
    REASON = 1
};

static void add(struct report *report, const struct ledger *ledger, const struct strays *left)
{
    if (left->bytes)
        findings_add(report, ledger,
                     (struct finding){.kind = FINDING_LEAK,
                                      .device = left->device,
                                      .bytes = left->bytes,
                                      .stack = left->stack,
                                      .facts = {[BLOCKS] = left->blocks, [REASON] = left->reason}});
}

static void judge(struct report *report, const struct ledger *ledger, const struct site_sum *site)
{
    struct strays rest = {.bytes = site->live_bytes,
                          .blocks = site->live_blocks,
                          .stack = site->stack,
                          .device = site->device};

    if (site->caller != CALLER_PROGRAM)
        return;
    vector_each (strays, &ledger->registrations.strays) {
        if (strays->stack == site->stack && strays->device == site->device) {
            rest.bytes -= strays->live_bytes < rest.bytes ? strays->live_bytes : rest.bytes;
            rest.blocks -= strays->live_blocks;
        }
    }
    add(report, ledger, &rest);
}

void leak_find(struct report *report, const struct ledger *ledger)
{
    if (report->process.end != END_EXIT)
        return;
    sites_visit(report, ledger, judge);
    vector_each (strays, &ledger->registrations.strays)
        add(report, ledger, strays);
}

static const char *advice_for(uint64_t reason)
{
    switch (reason) {
    case STRAY_AFTER_END:
        return " after its registration with the device ended. Free it once it is unregistered.";
    case STRAY_AFTER_REPEAT:
        return ", left behind by registering twice. Unregister and free the first buffer first.";
    case STRAY_HALF_WAY:
        return ", left by a registration that failed half way. Free it on that path too.";
    default:
        return ". Free what it allocates once that is no longer needed.";
    }
}

void leak_explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_format(out, " never freed %s in %s block%s on ", format_size(finding->bytes).text,
                  format_count(finding->facts[BLOCKS]).text,
                  finding->facts[BLOCKS] == 1 ? "" : "s");
    finding_write_device(out, report, finding);
    buffer_add_text(out, advice_for(finding->facts[REASON]));
}
