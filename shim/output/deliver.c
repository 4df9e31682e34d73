#include "shim/output/deliver.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "shim/holds.h"
#include "shim/identity.h"
#include "shim/loader/namespaces.h"
#include "shim/output/clerk.h"
#include "shim/output/console.h"
#include "shim/output/fatal.h"
#include "shim/output/files.h"
#include "shim/output/paths.h"
#include "shim/output/scribe.h"
#include "shim/process.h"
#include "shim/session.h"
#include "shim/stacks/native.h"
#include "tracker/filenames.h"
#include "tracker/report/headlines.h"

#define UNFILLED_SLOT_PATIENCE SECOND
#define TASK_PATIENCE_AT_SIGNAL (700 * MILLISECOND)

enum output {
    OUTPUT_JSON,
    OUTPUT_TEXT,
    OUTPUT_METRICS,
    OUTPUTS
};

/* A later report replaces an earlier one in the same file. */
struct output_file {
    struct owned_file file;
    struct buffer contents;
    _Atomic int error; /* ETIMEDOUT until the clerk has been */
    bool warned;
};

static struct {
    pthread_mutex_t lock;
    enum process_end ended; /* END_RUNNING, which is 0, until the last report */
    int warned_of;          /* the error of the last warning */
    struct output_file items[OUTPUTS];
} files;

static void save_files(void)
{
    for (struct output_file *item = files.items; item < files.items + OUTPUTS; item++) {
        const char *path = buffer_text(&item->file.path);

        if (item->contents.length || item->contents.failed)
            item->error = files_is_stream(path) ? files_append_to_stream(path, &item->contents)
                                                : files_save(&item->file, &item->contents);
        buffer_free(&item->contents);
    }
}

/* The page leaves out the rows that it has no memory for. */
static void render_text(const struct report *report, struct text_style style, struct buffer *out)
{
    report_write_text(report, style, out);
    if (memory_ran_short())
        buffer_add_text(out, "memtrack ran out of host memory, so lines may be missing above\n");
}

static void render(struct output_file *item, enum output output, const struct report *report)
{
    const struct settings *settings = &process_setup.settings;
    struct buffer *path = &item->file.path;

    if (!path->length && output == OUTPUT_JSON)
        paths_in_output(path, "json", &report->process);
    else if (!path->length)
        paths_from_pattern(path,
                           output == OUTPUT_TEXT ? settings->report.pattern : settings->metrics,
                           &report->process);
    buffer_free(&item->contents);
    if (output == OUTPUT_TEXT)
        render_text(report, identity_text_style(false), &item->contents);
    else
        (output == OUTPUT_JSON ? report_write_json : report_write_metrics)(report, &item->contents);
}

/* One cause gets one warning, however many files it costs. */
static void warn(const char *complaint, const char *path, int error)
{
    if (error != files.warned_of)
        console_warn(complaint, path, error);
    files.warned_of = error;
}

static bool check_saved(const bool *wanted)
{
    static const char *const complaints[OUTPUTS] = {
        "cannot write the JSON report", "cannot write the report", "cannot write the metrics"};
    bool saved = true;

    for (enum output output = 0; output < OUTPUTS; output++) {
        struct output_file *item = &files.items[output];
        int error = wanted[output] ? item->error : 0;

        if (error && !item->warned)
            warn(complaints[output],
                 item->file.path.length ? item->file.path.data : process_setup.settings.output,
                 error);
        item->warned |= error;
        saved &= !error;
    }
    return saved;
}

static bool write_text_to(int descriptor, const struct report *report)
{
    struct buffer text = {0};
    int error = 0;

    render_text(report, identity_text_style(isatty(descriptor)), &text);
    if (descriptor == STDERR_FILENO)
        console_write(&text);
    else
        error = text.failed ? ENOMEM : files_write(descriptor, text.data, text.length);
    buffer_free(&text);
    if (error)
        warn("cannot write the report", process_setup.settings.report.pattern, error);
    return !error;
}

/* A signal waits too briefly for the clerk's usual patience, and a crashed thread may hold a lock
 * that the task needs. */
static bool run_task(void (*task)(void), enum process_end end)
{
    bool posted = false;

    if (end != END_SIGNAL)
        return clerk_run(task);
    for (struct patience patience = patience_of(TASK_PATIENCE_AT_SIGNAL);
         patience_remains(&patience); nap(MILLISECOND)) {
        if (clerk_is_busy())
            continue;
        if (posted)
            return true;
        if (!(posted = clerk_post(task)))
            return clerk_run(task);
    }
    return false;
}

static bool write_files(const struct report *report, bool with_text, bool clerk_is_free)
{
    const struct settings *settings = &process_setup.settings;
    const bool wanted[OUTPUTS] = {*settings->output, with_text, *settings->metrics};

    if (!memchr(wanted, true, sizeof wanted))
        return true;
    for (enum output output = 0; output < OUTPUTS; output++) {
        files.items[output].error = ETIMEDOUT;
        if (wanted[output] && clerk_is_free)
            render(&files.items[output], output, report);
    }
    if (clerk_is_free)
        run_task(save_files, report->process.end);
    return check_saved(wanted);
}

static void take_report(struct report *report, enum process_end end)
{
    struct ledger *ledger;
    struct process process;

    namespaces_check();
    ledger = reporter_lock(&session.reporter, UNFILLED_SLOT_PATIENCE);
    identity_describe(&process, end);
    process.signal = end == END_SIGNAL ? (uint8_t)fatal_signal() : 0;
    process.is_dismissed = end == END_SIGNAL && fatal_is_dismissal();
    report_build(report, ledger, &session.catalog, &process);
    /* The trace ends at the same event as the last report. */
    if (end != END_RUNNING && end != END_EXEC)
        recorder_stop(&session.reporter.recorder);
    reporter_unlock(&session.reporter);
}

static void deliver(enum process_end end, bool with_text)
{
    const struct report_setting *setting = &process_setup.settings.report;
    /* Opened anew, /dev/stdout would get an offset of its own, and the host would write over us. */
    int descriptor = with_text ? named_descriptor(setting->pattern) : -1;
    struct report report;
    bool saved, clerk_is_free, trace_is_first;

    holds_check();
    take_report(&report, end);
    clerk_is_free = run_task(native_name_frames, end) || (end != END_SIGNAL && clerk_await());
    saved =
        write_files(&report, with_text && setting->to == TO_FILE && descriptor < 0, clerk_is_free);
    /* A signal gives no time for both a hung disk and a full pipe: what is seen to work goes first.
     */
    trace_is_first = end == END_SIGNAL && saved;
    if (trace_is_first)
        scribe_finish(&report);
    if (descriptor >= 0)
        saved &= write_text_to(descriptor, &report);
    /* When a file is lost, the totals still come. */
    if (with_text && (setting->to == TO_STDERR || (!saved && descriptor != STDERR_FILENO)))
        write_text_to(STDERR_FILENO, &report);
    if (end == END_RUNNING)
        report_free(&report);
    else if (!trace_is_first)
        scribe_finish(&report);
    /* The trace shares its folder with the JSON, and one cause gets one warning. */
    if (!files.items[OUTPUT_JSON].warned)
        scribe_warn();
    if (end == END_SIGNAL)
        clerk_await();
}

void deliver_report(enum process_end end, enum delivery delivery)
{
    pthread_mutex_lock(&files.lock);
    if (!files.ended) {
        deliver(end, delivery == WITH_TEXT);
        files.ended = end;
    }
    pthread_mutex_unlock(&files.lock);
}

void deliver_resume(void)
{
    pthread_mutex_lock(&files.lock);
    if (files.ended == END_EXEC) {
        files.ended = END_RUNNING;
        scribe_resume();
        deliver(END_RUNNING, false);
    }
    pthread_mutex_unlock(&files.lock);
}

static void print_alert(void)
{
    struct buffer text = {0};
    struct report report;

    take_report(&report, END_RUNNING);
    clerk_run(native_name_frames);
    headlines_write_alert(
        &(struct page){.out = &text, .style = identity_text_style(isatty(STDERR_FILENO))}, &report);
    console_write(&text);
    buffer_free(&text);
    report_free(&report);
}

void deliver_alert(void)
{
    const struct report_setting *setting = &process_setup.settings.report;

    pthread_mutex_lock(&files.lock);
    if (!files.ended && setting->to != TO_NOWHERE)
        print_alert();
    if (!files.ended)
        deliver(END_RUNNING, setting->to == TO_FILE && named_descriptor(setting->pattern) < 0);
    pthread_mutex_unlock(&files.lock);
}

void deliver_name_frames(void)
{
    pthread_mutex_lock(&files.lock);
    if (!files.ended)
        clerk_run(native_name_frames);
    pthread_mutex_unlock(&files.lock);
}

void deliver_forget(void)
{
    memset(&files, 0, sizeof files);
}
