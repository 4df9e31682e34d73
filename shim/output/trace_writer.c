#include "shim/output/trace_writer.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "shim/core/identity.h"
#include "shim/core/session.h"
#include "shim/output/console.h"
#include "shim/output/file_thread.h"
#include "shim/output/files.h"
#include "shim/output/paths.h"
#include "shim/process/process.h"
#include "shim/stacks/native.h"
#include "tracker/trace/entries.h"
#include "tracker/trace/format.h"
#include "tracker/trace/liveness.h"
#include "tracker/trace/reader.h"
#include "tracker/trace/records.h"
#include "tracker/trace/summary.h"

/* With the reporter's own doze, this keeps the file less than 100 ms behind. */
#define GATHERING (30 * MILLISECOND)
#define SUMMARY_INTERVAL (3 * SECOND)
#define FLUSH_PATIENCE (100 * MILLISECOND)
#define START_PATIENCE SECOND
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
} scribe;

static bool is_wanted(void)
{
    return *process_setup.settings.output;
}

static void note_result(int error)
{
    scribe.written_at = clock_now();
    if (error && !scribe.first_error)
        scribe.first_error = error;
    if (error || scribe.is_summary)
        scribe.error = error;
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
    error = out.length > most ? EFBIG : files_replace(&scribe.file, &out);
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
    uint64_t held = (uint64_t)scribe.file.made.st_size;
    int error = save_summary(report, files_allowance(&scribe.file));

    /* What the file has is ours even on a full disk. */
    if (error && held && !save_summary(report, held))
        error = 0;
    note_result(error);
    if (error && held && report->process.end != END_RUNNING)
        end_with_less(report);
}

static void summarise(struct ending *now)
{
    struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_PATIENCE);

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
    struct buffer empty = scribe.events;
    enum work work = NO_WORK;

    empty.length = 0;
    identity_describe(&now->process, END_RUNNING);
    reporter_lock(&session.reporter, PRODUCER_PATIENCE);
    if (!scribe.is_marked || atomic_exchange(&scribe.end_is_due, false)) {
        work = recorder->gave_up ? EVENTS_MISSING : ALL_EVENTS;
        scribe.events = recorder->packed;
        recorder->packed = empty;
    }
    if (scribe.is_marked && work != NO_WORK) {
        *now = scribe.ending;
        scribe.ending = (struct ending){0};
    }
    reporter_unlock(&session.reporter);
    return work;
}

/* The catalog is read after the events, so that it has all that they refer to. */
static void add_news(struct buffer *out, const struct process *process)
{
    struct process running = *process;

    running.end = END_RUNNING;
    if (!scribe.bytes) {
        trace_add_header(out);
        records_add_process(out, running, false);
    }
    entries_write(out, &session.catalog, &scribe.cursor, NULL);
    if (scribe.events.length) {
        size_t start = chunk_begin(out);

        buffer_add(out, scribe.events.data, scribe.events.length);
        chunk_end(out, start, CHUNK_EVENTS);
    }
    if (process->end != END_RUNNING)
        records_add_process(out, *process, false);
    else if (process->rank != scribe.rank || clock_now() - scribe.written_at >= TICK_INTERVAL)
        records_add_process(out, *process, true);
    scribe.rank = process->rank;
}

/* False when the trace cannot go on with single events. */
static bool append(const struct process *process)
{
    struct buffer *out = &scribe.out;
    int error;

    buffer_truncate(out, 0);
    add_news(out, process);
    if (out->failed || scribe.bytes + out->length > process_setup.settings.trace_max)
        return false;
    error = scribe.bytes ? files_append(&scribe.file, out) : files_save(&scribe.file, out);
    if (out->length || error)
        note_result(error);
    scribe.bytes += out->length;
    /* Should an exec fail, a tick says so at once. */
    if (process->end == END_EXEC)
        scribe.written_at -= TICK_INTERVAL;
    return !error;
}

static void write_once(void)
{
    struct ending now = {0};
    enum work work = collect(&now);

    if (work == NO_WORK)
        return;
    if (!scribe.file.path.length)
        paths_in_output(&scribe.file.path, TRACE_EXTENSION, &now.process);
    scribe.file.stays_open = true;
    if (!scribe.is_summary && (work == EVENTS_MISSING || !append(&now.process)))
        scribe.is_summary = true;
    if (scribe.is_summary) {
        buffer_free(&scribe.events);
        buffer_free(&scribe.out);
        summarise(&now);
    }
    report_free(&now.report);
}

static void await_work(bool awaits_names)
{
    _Atomic uint32_t *bell = &session.reporter.recorder.bell;
    uint32_t done = scribe.done;

    if (!scribe.is_summary && !awaits_names && scribe.asked == done)
        futex_wait(bell, 0, IDLE_INTERVAL);
    futex_wait(&scribe.asked, done, scribe.is_summary ? SUMMARY_INTERVAL : GATHERING);
}

static void *run(void *unused)
{
    uint32_t frames_named = 0;

    files_unshare_descriptors(true);
    while (!scribe.dismissed) {
        uint32_t frames = catalog_count(&session.catalog, CATALOG_FRAMES), asked;
        bool awaits_names = frames != frames_named || clerk_is_busy();

        if (frames != frames_named && clerk_post(native_name_frames))
            frames_named = frames;
        session.reporter.recorder.bell = 0;
        asked = scribe.asked;
        write_once();
        scribe.done = asked;
        scribe.stalled = false;
        futex_wake(&scribe.done);
        if (!atomic_exchange(&scribe.has_begun, true))
            futex_wake(&scribe.has_begun);
        await_work(awaits_names);
    }
    scribe.has_thread = false;
    futex_wake(&scribe.done);
    return unused;
}

static uint32_t ask(void)
{
    uint32_t ticket = ++scribe.asked;

    recorder_ring(&session.reporter.recorder);
    futex_wake(&scribe.asked);
    return ticket;
}

static bool is_done(uint32_t ticket)
{
    return (int32_t)(ticket - scribe.done) <= 0;
}

static bool await_ticket(uint32_t ticket, uint64_t duration)
{
    for (struct patience patience = patience_of(duration); patience_remains(&patience);) {
        uint32_t done = scribe.done;

        if (is_done(ticket) || !scribe.has_thread)
            break;
        futex_wait(&scribe.done, done, least(patience.left, PATIENCE_STEP));
    }
    return is_done(ticket);
}

void scribe_start(void)
{
    pthread_t thread;

    if (!is_wanted())
        return;
    scribe.has_thread = true;
    if (thread_start(&thread, "memtrack-trace", run, NULL))
        pthread_detach(thread);
    else
        scribe.has_thread = false;
    /* The job's next call may be chroot or setuid, so the file is opened first. */
    for (struct patience patience = patience_of(START_PATIENCE);
         scribe.has_thread && !scribe.has_begun && patience_remains(&patience);)
        futex_wait(&scribe.has_begun, false, PATIENCE_STEP);
}

void scribe_hurry(void)
{
    ask();
}

void scribe_stop(void)
{
    scribe.dismissed = true;
    ask();
}

void scribe_forget(void)
{
    if (is_wanted())
        memset(&scribe, 0, sizeof scribe);
}

void scribe_flush(void)
{
    if (scribe.has_thread && !scribe.stalled && !scribe.error &&
        !await_ticket(ask(), FLUSH_PATIENCE))
        scribe.stalled = true;
}

void scribe_mark_end(const struct ledger *ledger, const struct process *process)
{
    if (!is_wanted())
        return;
    /* The trace ends at the same event as the last report. An exec may fail. */
    if (process->end != END_EXEC)
        recorder_stop(&session.reporter.recorder);
    scribe.is_marked = true;
    scribe.end_is_due = false;
    report_free(&scribe.ending.report);
    scribe.ending = (struct ending){.process = *process, .has_report = scribe.is_summary};
    if (scribe.ending.has_report) {
        report_build(&scribe.ending.report, ledger, &session.catalog, process);
        summary_trim(&scribe.ending.report);
    }
}

void scribe_write_end(void)
{
    if (!is_wanted())
        return;
    scribe.end_is_due = true;
    scribe.end_ticket = ask();
}

bool scribe_await_end(uint64_t patience)
{
    if (!is_wanted() || await_ticket(scribe.end_ticket, patience))
        return true;
    if (scribe.has_thread)
        return false;
    write_once();
    return true;
}

bool scribe_has_ended(void)
{
    return is_wanted() && is_done(scribe.end_ticket) && !scribe.error;
}

void scribe_resume(void)
{
    if (!is_wanted())
        return;
    reporter_lock(&session.reporter, PRODUCER_PATIENCE);
    scribe.is_marked = false;
    reporter_unlock(&session.reporter);
    ask();
    scribe_flush();
}

void scribe_warn(bool timed_out)
{
    int error = timed_out ? ETIMEDOUT : scribe.error, first = scribe.first_error;

    if ((error || first) && !atomic_exchange(&scribe.warned, true))
        console_warn(error ? "cannot write the trace"
                           : "the trace is only a summary, since a write failed",
                     process_setup.settings.output, error ? error : first);
}
