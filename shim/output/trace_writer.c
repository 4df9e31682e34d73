#include "shim/output/trace_writer.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "shim/core/fork.h"
#include "shim/core/identity.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/output/console.h"
#include "shim/output/file_thread.h"
#include "shim/output/files.h"
#include "shim/output/own_descriptors.h"
#include "shim/output/paths.h"
#include "shim/stacks/native.h"
#include "tracker/analysis/build.h"
#include "tracker/trace/catalog_chunks.h"
#include "tracker/trace/format.h"
#include "tracker/trace/process_fields.h"
#include "tracker/trace/reader/reader.h"
#include "tracker/trace/summary.h"

/* With the reporter's own doze, this keeps the file less than 100 ms behind. */
#define GATHERING (30 * MILLISECOND)
#define SUMMARY_INTERVAL (3 * SECOND)
#define FLUSH_TIMEOUT (100 * MILLISECOND)
#define START_TIMEOUT SECOND
#define IDLE_INTERVAL (500 * MILLISECOND) /* between looks at a disk that may be filling */

/* A summary changes the report that it is made from, so it has its own. */
struct ending {
    struct process process;
    bool has_report;
    struct report report;
};

static struct {
    _Atomic bool has_thread, dismissed, is_summary;
    _Atomic uint32_t asked, done; /* flushes */
    _Atomic uint32_t has_begun, end_ticket;
    _Atomic bool stalled; /* the last flush was not done in time */
    _Atomic int error, first_error;
    _Atomic bool warned;

    /* Under the ledger's lock. From the mark on, nothing is written but the end. */
    bool is_marked;
    _Atomic bool end_is_due;
    struct ending ending;

    /* The rest is the writing thread's own. */
    struct owned_file file;
    struct buffer events, out;
    struct catalog_cursor cursor;
    uint64_t bytes, written_at;
    int32_t rank;
} trace_writer;

static bool is_wanted(void)
{
    return *process_setup.settings.output;
}

static void note_result(int error)
{
    trace_writer.written_at = clock_now();
    if (error && !trace_writer.first_error)
        trace_writer.first_error = error;
    if (error || trace_writer.is_summary)
        trace_writer.error = error;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The totals are written even where they take more than `aim`. */
static int save_summary(struct report *report, uint64_t aim)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    struct buffer out = {0};
    uint64_t most;
    int error;

    getrlimit(RLIMIT_FSIZE, &limit);
    most = least(process_setup.settings.trace_max, limit.rlim_cur);
    summary_write(&out, report, least(aim, most));
    error = out.length > most ? EFBIG : files_replace(&trace_writer.file, &out);
    buffer_free(&out);
    return error;
}

/* Without an end, the trace would say that the process was killed. */
static void end_with_less(struct report *report)
{
    size_t count = report->devices.count;

    report_add_note(report, "there was no room for the whole summary, so devices are left out",
                    true);
    report->findings.count = 0;
    do
        report->devices.count /= 2;
    while (save_summary(report, 0) && report->devices.count);
    report->devices.count = count;
}

static void write_summary(struct report *report)
{
    uint64_t held = (uint64_t)trace_writer.file.made.st_size;
    int error = save_summary(report, files_allowance(&trace_writer.file));

    /* What the file has is ours even on a full disk. */
    if (error && held && !save_summary(report, held))
        error = 0;
    note_result(error);
    if (error && held && report->process.end != END_RUNNING)
        end_with_less(report);
}

static void summarise(struct ending *now)
{
    struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);

    recorder_stop(&session.reporter.recorder);
    buffer_free(&session.reporter.recorder.packed);
    if (!now->has_report)
        report_build(&now->report, ledger, &session.catalog, &now->process);
    reporter_unlock(&session.reporter);
    write_summary(&now->report);
}

enum work {
    NO_WORK,
    ALL_EVENTS,
    EVENTS_MISSING
};

static enum work collect(struct ending *now)
{
    struct recorder *recorder = &session.reporter.recorder;
    struct buffer empty = trace_writer.events;
    enum work work = NO_WORK;

    empty.length = 0;
    identity_describe(&now->process, END_RUNNING);
    reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    if (!trace_writer.is_marked || atomic_exchange(&trace_writer.end_is_due, false)) {
        work = recorder->gave_up ? EVENTS_MISSING : ALL_EVENTS;
        trace_writer.events = recorder->packed;
        recorder->packed = empty;
    }
    if (trace_writer.is_marked && work != NO_WORK) {
        *now = trace_writer.ending;
        trace_writer.ending = (struct ending){0};
    }
    reporter_unlock(&session.reporter);
    return work;
}

/* The catalog is read after the events, so that it has all that they refer to. */
static void add_news(struct buffer *out, const struct process *process)
{
    struct process running = *process;

    running.end = END_RUNNING;
    if (!trace_writer.bytes) {
        trace_add_header(out);
        trace_add_process(out, running, false);
    }
    catalog_chunks_write(out, &session.catalog, &trace_writer.cursor, NULL);
    if (trace_writer.events.length) {
        size_t start = chunk_begin(out);

        buffer_add(out, trace_writer.events.data, trace_writer.events.length);
        chunk_end(out, start, CHUNK_EVENTS);
    }
    if (process->end != END_RUNNING)
        trace_add_process(out, *process, false);
    else if (process->rank != trace_writer.rank ||
             clock_now() - trace_writer.written_at >= TICK_INTERVAL)
        trace_add_process(out, *process, true);
    trace_writer.rank = process->rank;
}

/* False when the trace cannot go on with single events. */
static bool append(const struct process *process)
{
    struct buffer *out = &trace_writer.out;
    int error;

    buffer_truncate(out, 0);
    add_news(out, process);
    if (out->failed || trace_writer.bytes + out->length > process_setup.settings.trace_max)
        return false;
    error = trace_writer.bytes ? files_append(&trace_writer.file, out)
                               : files_save(&trace_writer.file, out);
    if (out->length || error)
        note_result(error);
    trace_writer.bytes += out->length;
    /* Should an exec fail, a tick says so at once. */
    if (process->end == END_EXEC)
        trace_writer.written_at -= TICK_INTERVAL;
    return !error;
}

static void write_once(void)
{
    struct ending now = {0};
    enum work work = collect(&now);

    if (work == NO_WORK)
        return;
    if (!trace_writer.file.path.length)
        paths_in_output(&trace_writer.file.path, TRACE_EXTENSION, &now.process);
    trace_writer.file.stays_open = true;
    if (!trace_writer.is_summary && (work == EVENTS_MISSING || !append(&now.process)))
        trace_writer.is_summary = true;
    if (trace_writer.is_summary) {
        buffer_free(&trace_writer.events);
        buffer_free(&trace_writer.out);
        summarise(&now);
    }
    report_free(&now.report);
}

static void await_work(bool awaits_names)
{
    _Atomic uint32_t *bell = &session.reporter.recorder.bell;
    uint32_t done = trace_writer.done;

    if (!trace_writer.is_summary && !awaits_names && trace_writer.asked == done)
        futex_wait(bell, 0, IDLE_INTERVAL);
    futex_wait(&trace_writer.asked, done, trace_writer.is_summary ? SUMMARY_INTERVAL : GATHERING);
}

static void *run(void *unused)
{
    uint32_t frames_named = 0;

    own_descriptors_start(true);
    while (!trace_writer.dismissed) {
        uint32_t frames = catalog_count(&session.catalog, CATALOG_FRAMES), asked;
        bool awaits_names = frames != frames_named || file_thread_is_busy();

        if (frames != frames_named && file_thread_post(native_name_frames))
            frames_named = frames;
        session.reporter.recorder.bell = 0;
        asked = trace_writer.asked;
        write_once();
        trace_writer.done = asked;
        trace_writer.stalled = false;
        futex_wake(&trace_writer.done);
        if (!atomic_exchange(&trace_writer.has_begun, true))
            futex_wake(&trace_writer.has_begun);
        await_work(awaits_names);
    }
    trace_writer.has_thread = false;
    futex_wake(&trace_writer.done);
    return unused;
}

static uint32_t ask(void)
{
    uint32_t ticket = ++trace_writer.asked;

    recorder_notify(&session.reporter.recorder);
    futex_wake(&trace_writer.asked);
    return ticket;
}

static bool is_done(uint32_t ticket)
{
    return (int32_t)(ticket - trace_writer.done) <= 0;
}

static bool await_ticket(uint32_t ticket, uint64_t duration)
{
    for (struct timeout timeout = timeout_of(duration); timeout_remains(&timeout);) {
        uint32_t done = trace_writer.done;

        if (is_done(ticket) || !trace_writer.has_thread)
            break;
        futex_wait(&trace_writer.done, done, least(timeout.left, TIMEOUT_STEP));
    }
    return is_done(ticket);
}

void trace_writer_start(void)
{
    pthread_t thread;

    if (!is_wanted())
        return;
    trace_writer.has_thread = true;
    if (thread_start(&thread, "memtrack-trace", run, NULL))
        pthread_detach(thread);
    else
        trace_writer.has_thread = false;
    /* The job's next call may be chroot or setuid, so the file is opened first. */
    for (struct timeout timeout = timeout_of(START_TIMEOUT);
         trace_writer.has_thread && !trace_writer.has_begun && timeout_remains(&timeout);)
        futex_wait(&trace_writer.has_begun, false, TIMEOUT_STEP);
}

void trace_writer_hurry(void)
{
    ask();
}

void trace_writer_stop(void)
{
    trace_writer.dismissed = true;
    ask();
}

static void forget_trace(void)
{
    if (is_wanted())
        memset(&trace_writer, 0, sizeof trace_writer);
}
AFTER_FORK(forget_trace);

void trace_writer_flush(void)
{
    if (trace_writer.has_thread && !trace_writer.stalled && !trace_writer.error &&
        !await_ticket(ask(), FLUSH_TIMEOUT))
        trace_writer.stalled = true;
}

void trace_writer_mark_end(const struct ledger *ledger, const struct process *process)
{
    if (!is_wanted())
        return;
    /* The trace ends at the same event as the last report. An exec may fail. */
    if (process->end != END_EXEC)
        recorder_stop(&session.reporter.recorder);
    trace_writer.is_marked = true;
    trace_writer.end_is_due = false;
    report_free(&trace_writer.ending.report);
    trace_writer.ending =
        (struct ending){.process = *process, .has_report = trace_writer.is_summary};
    if (trace_writer.ending.has_report) {
        report_build(&trace_writer.ending.report, ledger, &session.catalog, process);
        summary_trim(&trace_writer.ending.report);
    }
}

void trace_writer_write_end(void)
{
    if (!is_wanted())
        return;
    trace_writer.end_is_due = true;
    trace_writer.end_ticket = ask();
}

bool trace_writer_await_end(uint64_t timeout)
{
    if (!is_wanted() || await_ticket(trace_writer.end_ticket, timeout))
        return true;
    if (trace_writer.has_thread)
        return false;
    write_once();
    return true;
}

bool trace_writer_has_ended(void)
{
    return is_wanted() && is_done(trace_writer.end_ticket) && !trace_writer.error;
}

void trace_writer_resume(void)
{
    if (!is_wanted())
        return;
    reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    trace_writer.is_marked = false;
    reporter_unlock(&session.reporter);
    ask();
    trace_writer_flush();
}

void trace_writer_warn(bool timed_out)
{
    int error = timed_out ? ETIMEDOUT : trace_writer.error, first = trace_writer.first_error;

    if ((error || first) && !atomic_exchange(&trace_writer.warned, true))
        console_warn(error ? "cannot write the trace"
                           : "the trace is only a summary, since a write failed",
                     process_setup.settings.output, error ? error : first);
}
