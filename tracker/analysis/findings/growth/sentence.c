/* Says what grows, how fast, and what to do about it. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/growth/growth.h"
#include "tracker/analysis/framework.h"
#include "tracker/analysis/holder_words.h"
#include "tracker/base/units.h"

static const char *step_word(const struct report *report, const uint64_t *facts, bool plural)
{
    return !facts[FACT_IN_ROUNDS] ? report_step_word(report, plural) : plural ? "rounds" : "round";
}

static void write_outlook(struct buffer *out, const struct report *report,
                          const struct finding *finding)
{
    const uint64_t *facts = finding->facts;
    uint64_t span = facts[FACT_STEPS] ? facts[FACT_STEPS] : facts[FACT_TIME];
    uint64_t left = in_proportion(facts[FACT_ROOM], span, facts[FACT_GAIN]);

    if (facts[FACT_ROOM] == UNKNOWN || !span || !left)
        return;
    buffer_add_text(out, "; at that rate ");
    finding_write_device(out, report, finding);
    buffer_add_text(out, facts[FACT_ENDED] ? " would have been full in " : " is full in ");
    if (facts[FACT_STEPS])
        buffer_format(out, "%s more %s", format_count(left).text, step_word(report, facts, true));
    else
        buffer_add_text(out, format_duration(left).text);
}

static void write_rate(struct buffer *out, const struct report *report, const uint64_t *facts)
{
    if (facts[FACT_STEPS])
        buffer_format(out, "%s more every %s",
                      format_size(in_proportion(facts[FACT_GAIN], 1, facts[FACT_STEPS])).text,
                      step_word(report, facts, false));
    else if (facts[FACT_TIME])
        buffer_format(
            out, "%s more every second",
            format_size(in_proportion(facts[FACT_GAIN], 1000000000, facts[FACT_TIME])).text);
    else
        buffer_add_text(out, "more and more");
}

static void explain_overhead(struct buffer *out, const struct report *report,
                             const struct finding *finding)
{
    const uint64_t *facts = finding->facts;
    uint64_t cause = facts[FACT_SHAPE] - MORE_OVERHEAD;

    cause = cause < CAUSES ? cause : CAUSE_OTHER;
    if (cause == CAUSE_OTHER)
        buffer_add_text(out, "Something other than the calls seen");
    else
        finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, facts[FACT_ENDED] ? " made the driver keep " : " makes the driver keep ");
    write_rate(out, report, facts);
    buffer_format(out, ": %s of overhead", format_size(finding->bytes).text);
    if (cause_has_handles(cause))
        buffer_format(out, " for %s %s", format_count(facts[FACT_BLOCKS]).text,
                      cause_name(cause, facts[FACT_BLOCKS] != 1));
    else if (cause == CAUSE_KERNEL)
        buffer_add_text(out, " for kernels");
    if (facts[FACT_OTHER_SITES])
        buffer_add_text(out, " and what was made beside them");
    buffer_add_text(out, facts[FACT_ENDED] ? " before it was freed" : " so far");
    write_outlook(out, report, finding);
    buffer_add_text(out, ".");
}

static void write_sites(struct buffer *out, const struct report *report,
                        const struct finding *finding)
{
    uint64_t others = finding->facts[FACT_OTHER_SITES];

    finding_write_site(out, report, finding->stack, finding->owner);
    if (others)
        buffer_format(out, ", with %s more %s", format_count(others).text,
                      others == 1 ? "site" : "sites");
}

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    const uint64_t *facts = finding->facts;
    bool has_holder;

    if (facts[FACT_SHAPE] >= MORE_OVERHEAD) {
        explain_overhead(out, report, finding);
        return;
    }
    if (!(has_holder = holder_write_name(out, report, &finding->holder)))
        write_sites(out, report, finding);
    if (has_holder ? facts[FACT_OTHER_HOLDERS] : facts[FACT_OTHER_SITES])
        buffer_add_text(out, has_holder ? ", with others," : ",");
    if (has_holder)
        buffer_add_text(out, facts[FACT_ENDED] ? " gained " : " gains ");
    else
        buffer_add_text(out, facts[FACT_ENDED] ? " kept " : " keeps ");
    write_rate(out, report, facts);
    buffer_format(out, ": %s in ", format_size(finding->bytes).text);
    if (facts[FACT_SHAPE] == LARGER_BLOCK)
        buffer_add_text(out, "one growing block");
    else if (has_holder)
        holder_write_tensors(out, report, &finding->holder, facts[FACT_BLOCKS]);
    else
        buffer_format(out, "%s %s", format_count(facts[FACT_BLOCKS]).text,
                      facts[FACT_SHAPE] == MORE_TENSORS ? "tensors" : "blocks");
    buffer_add_text(out, facts[FACT_ENDED] ? " before it was freed" : " so far");
    if (has_holder) {
        buffer_add_text(out, ", made by ");
        write_sites(out, report, finding);
    }
    write_outlook(out, report, finding);
    buffer_add_text(out, ".");
    holder_write_sharer(out, report, &finding->holder);
}

static void write_remedy_for_tensors(struct buffer *out, const struct report *report,
                                     const struct finding *finding)
{
    const struct framework_advice words =
        framework_advice_for(catalog_name(report->catalog, finding->owner));
    const char *copy = words.host_copy;

    if (words.keep_less)
        buffer_add_text(out, words.keep_less);
    else if (finding->facts[FACT_SHAPE] == LARGER_BLOCK)
        buffer_add_text(out, "Collect the pieces on the host, and join them once");
    else if (!finding->holder.path)
        buffer_format(out, "Find what holds them, such as a list, and keep %s instead", copy);
    else if (holder_own_remedy(&finding->holder))
        buffer_add_text(out, holder_own_remedy(&finding->holder));
    else
        buffer_format(out, "Keep fewer, or %s instead", copy);
}

static struct advice advise(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    static const char *const remedies[CAUSES] = {
        [CAUSE_OTHER] = "Look for streams, events or library handles that are never destroyed.",
        [CAUSE_CONTEXT] = "Use one context again, or destroy each after its use.",
        [CAUSE_MODULE] = "Look for code that is compiled again and again, as for each new shape.",
        [CAUSE_GRAPH] = "Capture the graph once and replay it, or destroy the old ones.",
    };
    uint64_t shape = finding->facts[FACT_SHAPE], saves = finding->facts[FACT_SAVES];
    uint64_t cause = shape - MORE_OVERHEAD < CAUSES ? shape - MORE_OVERHEAD : CAUSE_OTHER;

    if (shape >= MORE_OVERHEAD) {
        buffer_add_text(out, remedies[remedies[cause] ? cause : CAUSE_MODULE]);
        return (struct advice){"keep_less", UNKNOWN};
    }
    if (shape == MORE_BLOCKS) {
        buffer_add_text(out, "Free each block after its use, or use one again.");
    } else {
        write_remedy_for_tensors(out, report, finding);
        buffer_format(out, saves ? ": the peak falls by about %s." : ".", format_size(saves).text);
    }
    return (struct advice){"keep_less", saves ? saves : UNKNOWN};
}

const struct finding_descriptor growth_descriptor = {.severity = SEVERITY_WARNING,
                                                     .explain = explain,
                                                     .advise = advise,
                                                     .write_json = finding_write_holder_json};
