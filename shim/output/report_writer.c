#include "shim/output/report_writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "shim/core/fork.h"
#include "shim/core/handle_holds.h"
#include "shim/core/identity.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/loader/dl_calls/namespaces.h"
#include "shim/loader/dl_calls/new_libraries.h"
#include "shim/output/console.h"
#include "shim/output/file_thread.h"
#include "shim/output/files.h"
#include "shim/output/paths.h"
#include "shim/output/safe_write.h"
#include "shim/output/std_streams.h"
#include "shim/output/trace_writer.h"
#include "shim/stacks/native.h"
#include "tracker/analysis/build.h"
#include "tracker/base/filenames.h"
#include "tracker/base/json.h"
#include "tracker/render/json.h"
#include "tracker/render/metrics.h"
#include "tracker/render/text.h"
#include "tracker/render/verdict.h"

#define UNFILLED_SLOT_TIMEOUT SECOND
#define TRACE_HEAD_START (300 * MILLISECOND)
#define TRACE_TIMEOUT (5 * SECOND)
/* A signal waits two seconds, and warnings must come within them. */
#define NAMING_AT_SIGNAL (700 * MILLISECOND)
#define SAVING_AT_SIGNAL (1600 * MILLISECOND)

/* In the order of writing. */
enum output {
    OUTPUT_TEXT,
    OUTPUT_METRICS,
    OUTPUT_JSON,
    OUTPUTS
};

/* A later report replaces an earlier one in the same file. */
struct output_file {
    struct owned_file file;
    _Atomic int error; /* ETIMEDOUT until the file thread has been */
    bool warned;
};

static struct {
    pthread_mutex_t lock;
    enum process_end end;
    int warned_of;              /* the error of the last warning */
    _Atomic uint64_t signalled; /* when we first knew of a fatal signal */
    _Atomic bool holds_alerts;
    /* The file thread's, until it is next seen to be free. */
    struct report report;
    bool wanted[OUTPUTS];
    struct output_file items[OUTPUTS];
} files;

/* False once a fatal signal has waited so long. */
static bool has_time(uint64_t limit)
{
    uint64_t unknown = 0, now = clock_now();

    return !session_fatal_signal() ||
           atomic_compare_exchange_strong(&files.signalled, &unknown, now) || now < unknown + limit;
}

static const char *pattern_of(enum output output)
{
    const struct settings *settings = &process_setup.settings;

    if (output == OUTPUT_JSON)
        return settings->output;
    return output == OUTPUT_TEXT ? settings->report.pattern : settings->metrics;
}

/* Opened anew, /dev/stdout would get an offset of its own, and the host would write over us. */
static int descriptor_of(enum output output)
{
    return output == OUTPUT_JSON ? -1 : named_descriptor(pattern_of(output));
}

static void render(enum output output, const struct report *report, bool is_terminal,
                   struct buffer *out)
{
    if (output == OUTPUT_METRICS) {
        report_write_metrics(report, out);
        return;
    }
    report_write_text(report, identity_text_style(is_terminal), out);
    /* The printer leaves out the rows that it has no memory for. */
    if (memory_ran_short())
        buffer_add_text(out, "memtrack ran out of host memory, so lines may be missing above\n");
}

/* A report that is cut short by death would leave its draft behind, and one that is not the last
 * must make way for the last. */
static void drain_json(struct buffer *out, void *argument)
{
    struct draft *draft = argument;
    bool is_last = files.report.process.end != END_RUNNING;

    if (!draft->error && !has_time(is_last ? SAVING_AT_SIGNAL : 0))
        draft->error = is_last ? ETIMEDOUT : ECANCELED;
    files_add(draft, out);
    buffer_truncate(out, 0);
    out->failed |= draft->error != 0;
    file_thread_note_progress();
}

/* In pieces: with deep stacks the whole can be larger than all of our books. */
static void fill_json(struct draft *draft, const void *report)
{
    struct buffer out = {0};

    report_add_to_json(report, &(struct json){.out = &out, .drain = drain_json, .sink = draft});
    files_add(draft, &out);
    buffer_free(&out);
}

static int save(enum output output, const struct report *report)
{
    struct owned_file *file = &files.items[output].file;
    struct buffer contents = {0};
    int error;

    if (!file->path.length && output == OUTPUT_JSON)
        paths_in_output(&file->path, "json", &report->process);
    else if (!file->path.length)
        paths_from_pattern(&file->path, pattern_of(output), output == OUTPUT_TEXT ? "txt" : "prom",
                           &report->process);
    if (output == OUTPUT_JSON)
        return files_save_from(file, fill_json, report);
    render(output, report, false, &contents);
    error = files_is_stream(buffer_text(&file->path))
                ? files_append_to_stream(file->path.data, &contents)
                : files_save(file, &contents);
    buffer_free(&contents);
    return error;
}

static void save_files(void)
{
    for (enum output output = 0; output < OUTPUTS; output++) {
        if (files.wanted[output])
            files.items[output].error = save(output, &files.report);
        file_thread_note_progress();
    }
}

/* One cause gets one warning, however many files it costs. */
static void warn(const char *complaint, const char *path, int error)
{
    int cause = error == ERROR_RESERVE ? ENOSPC : error;

    if (cause != files.warned_of)
        console_warn(complaint, path, error);
    files.warned_of = cause;
}

/* The path is the file thread's until it has been. */
static bool check(enum output output, int error)
{
    static const char *const complaints[OUTPUTS] = {
        "cannot write the report", "cannot write the metrics", "cannot write the JSON report"};
    struct output_file *item = &files.items[output];

    if (error == ECANCELED)
        return true;
    if (error && !item->warned)
        warn(complaints[output],
             error != ETIMEDOUT && item->file.path.length ? item->file.path.data
                                                          : pattern_of(output),
             error);
    item->warned |= error;
    return !error;
}

static void print(enum output output, const struct report *report)
{
    struct buffer text = {0};

    render(output, report, console_is_terminal(), &text);
    console_write(&text);
    buffer_free(&text);
}

static int write_to(int number, enum output output, const struct report *report)
{
    int descriptor = std_streams_find(number, report->process.end != END_RUNNING), error;
    struct buffer text = {0};

    render(output, report, isatty(descriptor), &text);
    error = text.failed ? ENOMEM : write_all(descriptor, text.data, text.length);
    buffer_free(&text);
    return error;
}

/* A signal waits too briefly for the file thread's usual timeout, and a crashed thread may hold a
 * lock that the task needs. */
static bool run_task(void (*task)(void), enum process_end end, uint64_t limit)
{
    bool posted = false;

    if (end != END_SIGNAL)
        return file_thread_run(task);
    /* Even when it is late, a task that takes no time gets done. */
    for (struct timeout timeout = timeout_of(2 * TIMEOUT_STEP);
         timeout_remains(&timeout) || has_time(limit); nap(MILLISECOND)) {
        if (file_thread_is_busy())
            continue;
        if (posted)
            return true;
        if (!(posted = file_thread_post(task)))
            return file_thread_run(task);
    }
    return false;
}

/* False if a file is lost. The file thread may go on with the report, so it becomes the file
 * thread's. */
static bool write_files(const struct report *report, const bool *wanted, bool *file_thread_is_free)
{
    bool saved = true, was_free = *file_thread_is_free;

    if (was_free) {
        report_free(&files.report);
        files.report = *report;
        for (enum output output = 0; output < OUTPUTS; output++) {
            files.wanted[output] = wanted[output];
            files.items[output].error = ETIMEDOUT;
        }
        if (memchr(wanted, true, OUTPUTS))
            *file_thread_is_free = run_task(save_files, report->process.end, SAVING_AT_SIGNAL);
    }
    for (enum output output = 0; output < OUTPUTS; output++)
        saved &= !wanted[output] || check(output, was_free ? files.items[output].error : ETIMEDOUT);
    return saved;
}

static void take_report(struct report *report, enum process_end end)
{
    struct ledger *ledger;
    struct process process;

    namespaces_check();
    if (end != END_RUNNING)
        new_libraries_check_at_end();
    ledger = reporter_lock(&session.reporter, UNFILLED_SLOT_TIMEOUT);
    identity_describe(&process, end);
    process.signal = end == END_SIGNAL ? (uint8_t)session_fatal_signal() : 0;
    process.is_dismissed = end == END_SIGNAL && session.fatal_signal & SIGNAL_TO_IDLE_WORKER;
    process.has_failed = end == END_EXIT && session.has_failed;
    if (end != END_RUNNING)
        trace_writer_mark_end(ledger, &process);
    report_build(report, ledger, &session.catalog, &process);
    reporter_unlock(&session.reporter);
}

/* Takes from `wanted` the outputs that go to a descriptor, or with `may_wait` false only those
 * that have a ready reader. False if one is lost. */
static bool write_descriptors(const struct report *report, bool *wanted, bool may_wait)
{
    bool written = true;

    for (enum output output = 0; output < OUTPUTS; output++) {
        int descriptor = descriptor_of(output);

        if (!wanted[output] || !(may_wait || descriptor == STDERR_FILENO || is_ready(descriptor)))
            continue;
        wanted[output] = false;
        if (descriptor == STDERR_FILENO)
            print(output, report);
        else
            written &= check(output, write_to(descriptor, output, report));
    }
    return written;
}

/* What is small and sure goes first, since a kill may follow: the trace's end and the text. Waiting
 * for a reader goes last. */
static void deliver(enum process_end end, bool with_text)
{
    enum destination to = process_setup.settings.report.to;
    bool to_file[OUTPUTS], to_descriptor[OUTPUTS], saved, was_free, is_free, owes_text,
        is_ended = true;
    struct report report;

    for (enum output output = 0; output < OUTPUTS; output++) {
        bool wanted = output == OUTPUT_TEXT ? with_text && to == TO_FILE : *pattern_of(output);

        to_descriptor[output] = wanted && descriptor_of(output) >= 0;
        to_file[output] = wanted && !to_descriptor[output];
    }
    has_time(0);
    holds_check();
    take_report(&report, end);
    was_free = is_free = run_task(native_name_frames, end, NAMING_AT_SIGNAL) ||
                         (end != END_SIGNAL && file_thread_await());
    if (end != END_RUNNING)
        trace_writer_write_end();
    if (with_text && to == TO_STDERR)
        print(OUTPUT_TEXT, &report);
    saved = write_descriptors(&report, to_descriptor, false);
    if (end != END_RUNNING)
        trace_writer_await_end(TRACE_HEAD_START);
    saved &= write_files(&report, to_file, &is_free);
    saved &= write_descriptors(&report, to_descriptor, true);
    /* When a file is lost, the totals still come. */
    owes_text =
        !saved && with_text && to != TO_STDERR && descriptor_of(OUTPUT_TEXT) != STDERR_FILENO;
    /* `memtrack run` asks only for alerts, and makes the text from the trace. */
    if (owes_text && !(to == TO_ALERTS && end != END_RUNNING && trace_writer_has_ended()))
        print(OUTPUT_TEXT, &report);
    if (end != END_RUNNING)
        is_ended = trace_writer_await_end(TRACE_TIMEOUT);
    /* The trace shares its folder with the JSON, and one cause gets one warning. */
    if (!files.items[OUTPUT_JSON].warned)
        trace_writer_warn(!is_ended);
    if (!was_free || is_free)
        report_free(was_free ? &files.report : &report);
    if (end == END_RUNNING)
        console_flush_later();
    else
        console_flush();
    if (end == END_SIGNAL)
        file_thread_await();
}

void report_writer_write(enum process_end end, enum delivery delivery)
{
    pthread_mutex_lock(&files.lock);
    if (files.end == END_RUNNING) {
        console_set_last(end != END_RUNNING);
        deliver(end, delivery == WITH_TEXT);
        files.end = end;
    }
    pthread_mutex_unlock(&files.lock);
}

void report_writer_resume(void)
{
    pthread_mutex_lock(&files.lock);
    if (files.end == END_EXEC) {
        files.end = END_RUNNING;
        console_set_last(false);
        trace_writer_resume();
        deliver(END_RUNNING, false);
    }
    pthread_mutex_unlock(&files.lock);
}

bool report_writer_follows_alerts(void)
{
    const struct report_setting *setting = &process_setup.settings.report;

    return setting->to == TO_STDERR || setting->is_by_launcher ||
           (setting->to == TO_FILE && named_descriptor(setting->pattern) == STDERR_FILENO);
}

static void print_alert(bool is_pinned)
{
    struct buffer text = {0};
    struct report report;

    take_report(&report, END_RUNNING);
    file_thread_run(native_name_frames);
    verdict_write_alert(
        &(struct printer){.out = &text, .style = identity_text_style(console_is_terminal())},
        &report, is_pinned, report_writer_follows_alerts());
    console_write(&text);
    buffer_free(&text);
    report_free(&report);
}

void report_writer_alert(bool is_pinned)
{
    const struct report_setting *setting = &process_setup.settings.report;

    pthread_mutex_lock(&files.lock);
    if (files.end == END_RUNNING && setting->to != TO_NOWHERE &&
        (!files.holds_alerts || session_fatal_signal()))
        print_alert(is_pinned);
    if (files.end == END_RUNNING)
        deliver(END_RUNNING, setting->to == TO_FILE && named_descriptor(setting->pattern) < 0);
    pthread_mutex_unlock(&files.lock);
}

void report_writer_hold_alerts(bool are_held)
{
    files.holds_alerts = are_held;
}

void report_writer_name_frames(void)
{
    pthread_mutex_lock(&files.lock);
    if (files.end == END_RUNNING)
        file_thread_run(native_name_frames);
    pthread_mutex_unlock(&files.lock);
}

void report_writer_take(struct report *report)
{
    take_report(report, END_RUNNING);
    report_writer_name_frames();
}

static void forget_files(void)
{
    memset(&files, 0, sizeof files);
}
AFTER_FORK(forget_files);
