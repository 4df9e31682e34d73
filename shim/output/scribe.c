#include "shim/output/scribe.h"

#include <errno.h>
#include <string.h>

#include "shim/identity.h"
#include "shim/output/clerk.h"
#include "shim/output/console.h"
#include "shim/output/files.h"
#include "shim/output/paths.h"
#include "shim/process.h"
#include "shim/session.h"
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
#define FINISH_PATIENCE (2 * SECOND)

static struct {
    _Atomic bool has_thread, dismissed, has_last, finished;
    _Atomic uint32_t asked, done; /* flushes */
    _Atomic bool stalled;         /* the last flush was not done in time */
    _Atomic int error, first_error;
    _Atomic bool warned;
    struct report last;

    /* The rest is the writing thread's own. */
    struct owned_file file;
    struct buffer events, out;
    struct catalog_cursor cursor;
    uint64_t bytes, written_at;
    int32_t rank;
    bool is_summary, may_resume;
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

static void write_summary(struct report *report)
{
    struct buffer out = {0};

    summary_write(&out, report, process_setup.settings.trace_max);
    note_result(out.length > process_setup.settings.trace_max ? EFBIG
                                                              : files_save(&scribe.file, &out));
    buffer_free(&out);
}

static void summarise(const struct process *process)
{
    struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_PATIENCE);
    struct report report;

    recorder_stop(&session.reporter.recorder);
    buffer_free(&session.reporter.recorder.packed);
    report_build(&report, ledger, &session.catalog, process);
    reporter_unlock(&session.reporter);
    write_summary(&report);
    report_free(&report);
}

/* False when events are missing. */
static bool collect_events(void)
{
    struct recorder *recorder = &session.reporter.recorder;
    struct buffer empty = scribe.events;
    bool complete;

    empty.length = 0;
    reporter_lock(&session.reporter, PRODUCER_PATIENCE);
    scribe.events = recorder->packed;
    recorder->packed = empty;
    complete = !recorder->gave_up;
    reporter_unlock(&session.reporter);
    return complete;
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
    else if (process->rank != scribe.rank || scribe.may_resume ||
             clock_now() - scribe.written_at >= TICK_INTERVAL)
        records_add_process(out, *process, true);
    scribe.rank = process->rank;
}

/* False when the trace cannot go on with single events. */
static bool append(const struct process *process)
{
    struct buffer *out = &scribe.out;

    if (!collect_events())
        return false;
    buffer_truncate(out, 0);
    add_news(out, process);
    if (out->failed || scribe.bytes + out->length > process_setup.settings.trace_max)
        return false;
    if (out->length)
        note_result(scribe.bytes ? files_append(&scribe.file, out) : files_save(&scribe.file, out));
    scribe.bytes += out->length;
    return !scribe.error;
}

static void write_once(void)
{
    bool is_last = scribe.has_last;
    struct process process;

    if (is_last)
        process = scribe.last.process;
    else
        identity_describe(&process, END_RUNNING);
    if (!scribe.file.path.length)
        paths_in_output(&scribe.file.path, TRACE_EXTENSION, &process);
    if (!scribe.is_summary && !append(&process)) {
        scribe.is_summary = true;
        buffer_free(&scribe.events);
        buffer_free(&scribe.out);
    }
    if (scribe.is_summary && is_last)
        write_summary(&scribe.last);
    else if (scribe.is_summary)
        summarise(&process);
    scribe.finished = is_last && scribe.has_last;
    scribe.may_resume = process.end == END_EXEC;
}

static void await_work(bool awaits_names)
{
    _Atomic uint32_t *bell = &session.reporter.recorder.bell;
    uint32_t done = scribe.done;

    if (!scribe.is_summary && !awaits_names && scribe.asked == done)
        futex_wait(bell, 0, TICK_INTERVAL);
    futex_wait(&scribe.asked, done, scribe.is_summary ? SUMMARY_INTERVAL : GATHERING);
}

static void *run(void *unused)
{
    uint32_t frames_named = 0;

    files_unshare_descriptors();
    while (!scribe.finished && !scribe.dismissed) {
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
        if (!scribe.finished)
            await_work(awaits_names);
        while (scribe.finished && scribe.may_resume)
            futex_wait(&scribe.asked, scribe.asked, GATHERING);
    }
    scribe.has_thread = false;
    futex_wake(&scribe.done);
    return unused;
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
}

static uint32_t ask(void)
{
    uint32_t ticket = ++scribe.asked;

    recorder_ring(&session.reporter.recorder);
    futex_wake(&scribe.asked);
    return ticket;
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
    uint64_t deadline = clock_now() + FLUSH_PATIENCE, now;
    uint32_t ticket, done;

    if (!scribe.has_thread || scribe.stalled || scribe.error)
        return;
    ticket = ask();
    while ((int32_t)(ticket - (done = scribe.done)) > 0 && scribe.has_thread) {
        if ((now = clock_now()) >= deadline) {
            scribe.stalled = true;
            return;
        }
        futex_wait(&scribe.done, done, deadline - now);
    }
}

void scribe_finish(const struct report *report)
{
    if (!is_wanted())
        return;
    scribe.last = *report;
    scribe.has_last = true;
    ask();
    for (struct patience patience = patience_of(FINISH_PATIENCE);
         scribe.has_thread && !scribe.finished && patience_remains(&patience);)
        futex_wait(&scribe.done, scribe.done, MILLISECOND);
    if (!scribe.has_thread && !scribe.finished)
        write_once();
    if (!scribe.finished)
        scribe.error = ETIMEDOUT;
}

void scribe_resume(void)
{
    if (!is_wanted())
        return;
    scribe.has_last = false;
    if (scribe.finished)
        report_free(&scribe.last);
    scribe.finished = false;
    ask();
}

void scribe_warn(void)
{
    int error = scribe.error, first = scribe.first_error;

    if ((error || first) && !atomic_exchange(&scribe.warned, true))
        console_warn(error ? "cannot write the trace"
                           : "the trace is only a summary, since a write failed",
                     process_setup.settings.output, error ? error : first);
}
