#include "tracker/render/verdict.h"

#include <string.h>

#include "tracker/analysis/findings/oom/words.h"
#include "tracker/base/units.h"

enum {
    PARAGRAPH_COLUMN = 9
};

const struct finding *verdict_of(const struct report *report)
{
    return oom_fatal(report);
}

static void write_paragraph(struct printer *printer, const char *title, enum colour colour,
                            const char *text)
{
    printer_format(printer, "  ");
    printer_colour(printer, colour);
    printer_format(printer, "%s", title);
    printer_colour(printer, COLOUR_PLAIN);
    printer_pad_to(printer, PARAGRAPH_COLUMN);
    printer_paragraph(printer, text);
}

static void write_cause(struct buffer *text, const struct report *report,
                        const struct finding *finding)
{
    struct buffer site = {0};

    oom_write_cause(text, report, finding);
    finding_write_site(&site, report, finding->stack, finding->owner);
    buffer_format(text, " Then %s",
                  strstr(buffer_text(text), buffer_text(&site)) ? "that line" : buffer_text(&site));
    oom_write_failure(text, report, finding);
    buffer_add_text(text, ".");
    buffer_free(&site);
}

static void write_fix(struct buffer *text, const struct report *report,
                      const struct finding *finding)
{
    size_t start;

    if (!oom_descriptor.advise(text, report, finding).action || !oom_other_remedy(finding, 0))
        return;
    buffer_add_text(text, " Or ");
    start = text->length;
    oom_write_remedy(text, report, finding, oom_other_remedy(finding, 0));
    /* Each remedy starts with a capital of ours. */
    if (text->length > start)
        text->data[start] += 'a' - 'A';
}

bool verdict_put_in_words(struct buffer *cause, struct buffer *fix, const struct report *report,
                          const struct finding *finding)
{
    struct report with_lines = *report;

    with_lines.shows_native_lines = true;
    (oom_cause_of(finding) ? write_cause : oom_descriptor.explain)(cause, &with_lines, finding);
    write_fix(fix, &with_lines, finding);
    return oom_cause_of(finding);
}

void verdict_write_words(struct printer *printer, struct verdict_words words)
{
    write_paragraph(printer, words.is_judged ? "Cause" : "What", COLOUR_RED, words.cause);
    if (*words.fix)
        write_paragraph(printer, "Fix", COLOUR_CYAN, words.fix);
}

static void write_cause_and_fix(struct printer *printer, const struct report *report,
                                const struct finding *finding)
{
    struct buffer cause = {0}, fix = {0};
    bool is_judged = verdict_put_in_words(&cause, &fix, report, finding);

    verdict_write_words(printer,
                        (struct verdict_words){buffer_text(&cause), buffer_text(&fix), is_judged});
    buffer_free(&cause);
    buffer_free(&fix);
}

static void write_survived(struct printer *printer, const struct report *report)
{
    const struct finding *latest = NULL;
    struct report with_lines = *report;
    struct buffer text = {0};
    uint64_t count = 0;

    vector_each (finding, &report->findings) {
        if (!oom_was_survived(finding))
            continue;
        count += finding->facts[OOM_COUNT];
        if (!latest || finding->facts[OOM_POSITION] > latest->facts[OOM_POSITION])
            latest = finding;
    }
    if (!latest)
        return;
    with_lines.shows_native_lines = true;
    printer_format(printer, "  Got past %s %sfailure%s", format_count(count).text,
                   verdict_of(report) ? "earlier " : "", count > 1 ? "s, such as " : ": ");
    if (latest->bytes)
        printer_format(printer, "%s%s for ", format_size(latest->bytes).text,
                       latest->facts[OOM_IS_PINNED] ? " pinned" : "");
    else
        printer_format(printer, "no room for ");
    finding_write_site(&text, &with_lines, latest->stack, latest->owner);
    printer_name(printer, buffer_text(&text), printer_room(printer));
    printer_format(printer, "\n");
    buffer_free(&text);
}

void verdict_write(struct printer *printer, const struct report *report)
{
    if (verdict_of(report))
        write_cause_and_fix(printer, report, verdict_of(report));
    write_survived(printer, report);
}

/* The largest of a kind on the verdict's device is the pile that it blames. */
static bool is_blamed(const struct report *report, const struct finding *verdict,
                      const struct finding *finding)
{
    vector_each (other, &report->findings) {
        if (other->kind == finding->kind && other->backend == verdict->backend &&
            other->index == verdict->index)
            return other == finding;
    }
    return false;
}

bool verdict_covers(const struct report *report, const struct finding *finding)
{
    const struct finding *verdict = verdict_of(report);
    enum oom_cause cause = verdict ? oom_cause_of(verdict) : OOM_UNJUDGED;
    bool has_its_holder = cause == OOM_BY_HELD && finding->holder.path == verdict->holder.path;

    switch (finding->kind) {
    case FINDING_OOM:
        return oom_is_fatal(finding) || oom_was_survived(finding);
    case FINDING_FRAGMENTATION:
    case FINDING_STRANDED:
        return finding->facts[OOM_OUTCOME] == OUTCOME_SURVIVED ||
               (finding->facts[OOM_OUTCOME] == OUTCOME_FATAL && cause == OOM_BY_CACHE);
    case FINDING_GROWTH:
        return (cause == OOM_BY_GROWTH || cause == OOM_BY_UNUSED_GRAPH || has_its_holder) &&
               is_blamed(report, verdict, finding);
    case FINDING_GC:
        return has_its_holder;
    case FINDING_UNUSED_GRAPH:
        return cause == OOM_BY_UNUSED_GRAPH && is_blamed(report, verdict, finding);
    case FINDING_IDLE_CACHE:
        return cause == OOM_BY_CACHE && is_blamed(report, verdict, finding);
    default:
        return false;
    }
}

static void write_in_brief(struct printer *printer, const struct report *report,
                           const struct finding *finding)
{
    struct report with_lines = *report;
    struct buffer text = {0};

    with_lines.shows_native_lines = true;
    finding_write_site(&text, &with_lines, finding->stack, finding->owner);
    oom_write_failure(&text, &with_lines, finding);
    buffer_add_text(&text, ".");
    printer_format(printer, "%s%s\n  ", oom_cause_in_brief(finding) ? ": " : "",
                   oom_cause_in_brief(finding) ? oom_cause_in_brief(finding) : "");
    printer_paragraph(printer, buffer_text(&text));
    buffer_free(&text);
}

const struct finding *verdict_latest(const struct report *report, bool is_pinned)
{
    const struct finding *latest = NULL;

    vector_each (finding, &report->findings) {
        if (finding->kind == FINDING_OOM && (finding->facts[OOM_IS_PINNED] != 0) == is_pinned &&
            (!latest || finding->facts[OOM_POSITION] > latest->facts[OOM_POSITION]))
            latest = finding;
    }
    return latest;
}

void verdict_write_alert(struct printer *printer, const struct report *report, bool is_pinned,
                         bool is_brief)
{
    const struct finding *latest = verdict_latest(report, is_pinned);

    if (!latest)
        return;
    printer_format(printer, "memtrack: process %d", report->process.pid);
    if (report->process.rank != RANK_UNKNOWN)
        printer_format(printer, ", rank %d,", report->process.rank);
    printer_format(printer, " ran out of %s memory", oom_memory(latest));
    if (is_brief) {
        write_in_brief(printer, report, latest);
        return;
    }
    printer_format(printer, "\n\n");
    write_cause_and_fix(printer, report, latest);
    printer_format(printer, "\n");
}
