#include "shim/process/lifecycle.h"

#include <errno.h>

#include "shim/api/api.h"
#include "shim/calls/launches.h"
#include "shim/core/exiting.h"
#include "shim/core/fork.h"
#include "shim/core/identity.h"
#include "shim/core/notes.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/loader/vendor.h"
#include "shim/output/alert.h"
#include "shim/output/console.h"
#include "shim/output/file_thread.h"
#include "shim/output/report_writer.h"
#include "shim/output/std_streams.h"
#include "shim/output/trace_writer.h"
#include "shim/process/last_thread.h"
#include "shim/process/signals/fatal.h"
#include "shim/process/timer.h"

enum {
    REPORTING = 1,
    REPORTED = 2
};
#define OTHER_EXIT_TIMEOUT (5 * SECOND)

static _Atomic uint32_t ending; /* 0 before the last report */
static _Atomic bool main_thread_is_gone, is_watched, is_replacing, has_threads;
/* Keeps a thread from starting on files that a report is writing for want of one. */
static pthread_mutex_t late_start = PTHREAD_MUTEX_INITIALIZER;

static void stop_threads(void)
{
    reporter_stop_thread(&session.reporter);
    timer_stop();
    trace_writer_stop();
    file_thread_stop();
    note(NOTE_ONLY, "the main thread ended, and from then on there were no reports until exit");
}

/* Any thread of ours would keep the process alive. This is called when the main thread goes and
 * wherever we may start one, in any order. */
static void outlive_main_thread(void)
{
    if (!main_thread_is_gone || session.state == SESSION_IDLE ||
        atomic_exchange(&is_watched, true) || last_thread_watch())
        return;
    TELL_VENDORS(stop_sampling);
    is_watched = false; /* whoever starts the others later tries again */
    if (has_threads && !atomic_exchange(&is_watched, true))
        stop_threads();
}

/* Without the first there would be none: the loader is blocked, or the process is at a limit. */
static void start_threads(void *unused)
{
    (void)unused;
    reporter_start_thread(&session.reporter);
    session.lacks_threads = !session.reporter.has_thread;
    if (!session.lacks_threads) {
        file_thread_start();
        trace_writer_start();
        timer_start();
        has_threads = true;
    }
    outlive_main_thread();
}

static void retry(void *unused)
{
    if (pthread_mutex_trylock(&late_start))
        return;
    if (session.lacks_threads && !ending && !is_replacing)
        start_threads(unused);
    pthread_mutex_unlock(&late_start);
}

void lifecycle_retry_threads(void)
{
    run_on_own_stack(retry, NULL);
}

static void set_state(enum session_state state)
{
    session.state = state;
    futex_wake(&session.state);
}

static void prepare(void *unused)
{
    (void)unused;
    process_prepare();
    if (!reporter_create(&session.reporter, process_setup.settings.ring)) {
        std_streams_remember();
        console_write(&process_setup.complaints);
        console_warn("not tracking", "no memory for the ring", ENOMEM);
        set_state(SESSION_FAILED);
        return;
    }
    session.reporter.ledger.catalog = &session.catalog;
    if (*process_setup.settings.output)
        recorder_start(&session.reporter.recorder, trace_writer_hurry);
    set_state(SESSION_READY);
}

static void start(void *unused)
{
    (void)unused;
    identity_read_environment();
    std_streams_remember();
    console_write(&process_setup.complaints);
    launches_start();
    /* Now, since starting a thread may wait for a dlopen that is waiting for us. */
    set_state(SESSION_RUNNING);
    start_threads(NULL);
    process_watch_for_exit();
    notes_publish();
    api_publish_steps();
}

/* One thread takes the step, and the others wait for it. Returns the state after it. */
static enum session_state advance(uint32_t from, void (*step)(void *))
{
    struct signal_guard signal_guard;
    uint32_t state;

    signal_guard_enter(&signal_guard);
    if (atomic_compare_exchange_strong(&session.state, &from, SESSION_STARTING))
        run_on_own_stack(step, NULL);
    while ((state = session.state) == SESSION_STARTING)
        futex_wait(&session.state, SESSION_STARTING, FOREVER);
    signal_guard_leave(&signal_guard);
    return state;
}

bool lifecycle_prepare(void)
{
    if (advance(SESSION_IDLE, prepare) == SESSION_FAILED)
        return false;
    outlive_main_thread();
    return true;
}

bool lifecycle_start(void)
{
    return advance(SESSION_IDLE, prepare) != SESSION_FAILED &&
           advance(SESSION_READY, start) == SESSION_RUNNING;
}

void lifecycle_sample_devices(void)
{
    TELL_VENDORS(sample_now);
}

static void report(void *end)
{
    identity_read_environment();
    if (!process_is_exiting())
        lifecycle_sample_devices();
    pthread_mutex_lock(&late_start);
    if (*(enum process_end *)end == END_EXIT)
        alert_at_exit();
    report_writer_write(*(enum process_end *)end, WITH_TEXT);
    pthread_mutex_unlock(&late_start);
}

void lifecycle_report(void)
{
    run_on_own_stack(report, &(enum process_end){END_RUNNING});
}

void lifecycle_end(void)
{
    uint32_t not_yet = 0;
    struct signal_guard signal_guard;

    if (!session_owns_books())
        return;
    fatal_let_signal_win();
    signal_guard_enter(&signal_guard);
    if (atomic_compare_exchange_strong(&ending, &not_yet, REPORTING)) {
        run_on_own_stack(report, &(enum process_end){END_EXIT});
        ending = REPORTED;
        futex_wake(&ending);
    }
    for (struct timeout timeout = timeout_of(OTHER_EXIT_TIMEOUT);
         ending == REPORTING && timeout_remains(&timeout);)
        futex_wait(&ending, REPORTING, TIMEOUT_STEP);
    signal_guard_leave(&signal_guard);
    fatal_let_signal_win();
}

void lifecycle_exit(int status)
{
    if (session_owns_books() && status & 0xff)
        session.has_failed = true;
    lifecycle_end();
}

/* One thread at a time: each would else cancel the other's report. */
bool lifecycle_before_exec(void)
{
    bool is_first = !atomic_exchange(&is_replacing, true);

    if (is_first) {
        run_on_own_stack(report, &(enum process_end){END_EXEC});
        fatal_suspend();
    }
    return is_first;
}

static void resume(void *unused)
{
    (void)unused;
    fatal_resume();
    report_writer_resume();
}

void lifecycle_after_failed_exec(void)
{
    run_on_own_stack(resume, NULL);
    is_replacing = false;
}

void lifecycle_lose_main_thread(void)
{
    main_thread_is_gone = true;
    outlive_main_thread();
}

static void forget_progress(void)
{
    ending = 0;
    has_threads = main_thread_is_gone = is_watched = is_replacing = false;
    pthread_mutex_init(&late_start, NULL);
}
AFTER_FORK(forget_progress);
