/* Sites that go to the vendor again and again: round a framework's allocator, with none, or through
 * a pool that keeps giving its memory back. */
#include "tracker/analysis/findings/sites.h"
#include "tracker/base/os.h"
#include "tracker/base/units.h"

enum {
    FEWEST_REFILLS = 99 /* a hundred rounds */
};
enum {
    CALLS = 0,
    VENDOR_TIME = 1,
    REGROWTHS = 2 /* of its pool, or 0 */
};

static void judge(struct report *report, const struct ledger *ledger, const struct site_sum *site)
{
    /* A program's own code in a framework's process is an extension of it. */
    bool bypasses = site->caller == CALLER_FRAMEWORK ||
                    (site->caller == CALLER_PROGRAM && ledger->devices[site->device]->has_allocator);

    if (site->caller != CALLER_ALLOCATOR && site->refills >= FEWEST_REFILLS)
        findings_add(report, ledger,
                     (struct finding){
                         .kind = bypasses && !site->uses_pool ? FINDING_BYPASS : FINDING_CHURN,
                         .device = site->device,
                         .bytes = site->turnover,
                         .stack = site->stack,
                         .facts = {[CALLS] = site->calls,
                                   [VENDOR_TIME] = site->vendor_time,
                                   [REGROWTHS] = site->uses_pool ? site->refills : 0},
                     });
}

void churn_find(struct report *report, const struct ledger *ledger)
{
    sites_visit(report, ledger, judge);
}

/* churn_find adds both kinds in one pass. */
void bypass_find(struct report *report, const struct ledger *ledger)
{
    (void)report;
    (void)ledger;
}

static void explain(struct buffer *out, const struct report *report, const struct finding *finding,
                    const char *advice)
{
    uint64_t time = finding->facts[VENDOR_TIME];

    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, " allocated and freed on ");
    finding_write_device(out, report, finding);
    buffer_format(out, " %s times, %s in all", format_count(finding->facts[CALLS]).text,
                  format_size(finding->bytes).text);
    /* A graph's launches are not timed. */
    if (!time && finding->facts[REGROWTHS]) {
        buffer_format(out, ". %s", advice);
        return;
    }
    buffer_add_text(out, ", and spent ");
    if (time < MILLISECOND)
        buffer_format(out, "%u us", (unsigned)(time / 1000));
    else if (time < SECOND)
        buffer_format(out, "%u.%u ms", (unsigned)(time / MILLISECOND),
                      (unsigned)(time % MILLISECOND * 10 / MILLISECOND));
    else
        buffer_add_text(out, format_duration(time).text);
    buffer_format(out, " in those calls. %s", advice);
}

void churn_explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    uint64_t regrowths = finding->facts[REGROWTHS];

    explain(out, report, finding, regrowths ? "Its pool" : "Keep a buffer and use it again.");
    if (regrowths)
        buffer_format(out,
                      " gave the memory back and grew again %s times: keep the pool, trim it "
                      "less often, or raise its release threshold if it has one.",
                      format_count(regrowths).text);
}

void bypass_explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    explain(out, report, finding,
            "That goes round the framework's allocator, whose statistics miss it: take the memory "
            "from the allocator.");
}
