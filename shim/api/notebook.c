/* For the Python module in a notebook, where standard error may not reach the reader. */
#include "shim/api/answer.h"
#include "shim/core/export.h"
#include "shim/core/fork.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/holders/at_failure.h"
#include "shim/output/report_writer.h"
#include "shim/stacks/python/file_names.h"
#include "tracker/analysis/findings/oom/words.h"
#include "tracker/render/text.h"
#include "tracker/render/verdict.h"

static uint64_t told_up_to; /* a position in the stream; under the ledger's lock */

static void forget_verdicts(void)
{
    told_up_to = 0;
}
AFTER_FORK(forget_verdicts);

EXPORT void memtrack_name_file(const char *path, const char *name)
{
    file_names_set(path, name);
}

/* Its caller takes over the alerts, and asks for memtrack_verdict after each cell. */
EXPORT void memtrack_hold_alerts(int are_held)
{
    report_writer_hold_alerts(are_held);
}

static bool has_new_failure(const struct ledger *ledger)
{
    uint64_t before = told_up_to;

    vector_each (failure, &ledger->oom.failures) {
        if (failure->last_position > told_up_to && !failure_is_all_in_doubt(failure))
            told_up_to = failure->last_position;
    }
    return told_up_to != before;
}

static void write_verdict(void *out)
{
    struct buffer cause = {0}, fix = {0}, line = {0};
    struct json json = {.out = out};
    const struct finding *failure, *pinned;
    struct report report;

    report_writer_take(&report);
    failure = verdict_latest(&report, false);
    pinned = verdict_latest(&report, true);
    if (pinned && (!failure || pinned->facts[OOM_POSITION] > failure->facts[OOM_POSITION]))
        failure = pinned;
    if (failure) {
        verdict_put_in_words(&cause, &fix, &report, failure);
        oom_write_notebook_line(&line, &report, failure);
        json_open(&json, NULL, '{', JSON_LINES);
        json_string(&json, "memory", oom_memory(failure));
        json_string(&json, "cause", buffer_text(&cause));
        json_string(&json, "fix", buffer_text(&fix));
        json_string(&json, "line", buffer_text(&line));
        json_close(&json, '}');
    }
    buffer_free(&cause);
    buffer_free(&fix);
    buffer_free(&line);
    report_free(&report);
}

/* After a cell. Of the latest failure, if there has been one since the last call. */
EXPORT void memtrack_verdict(receiver *take)
{
    struct buffer json = {0};

    holders_begin_cell();
    if (session_owns_books() && process_setup.settings.report.to != TO_NOWHERE &&
        session_ask(has_new_failure))
        run_on_own_stack(write_verdict, &json);
    answer_with(take, &json);
}

static void write_report(void *out)
{
    struct report report;

    report_writer_write(END_RUNNING, WITHOUT_TEXT);
    report_writer_take(&report);
    report_write_text(&report, (struct text_style){.unicode = true, .is_from_job = true}, out);
    report_free(&report);
}

/* As memtrack_report, but text that would go to standard error is handed over. */
EXPORT void memtrack_report_to(receiver *take)
{
    struct buffer text = {0};

    if (process_setup.settings.report.to != TO_STDERR)
        session_report();
    else if (session_owns_books())
        run_on_own_stack(write_report, &text);
    answer_with(take, &text);
}
