#include "shim/core/session.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "shim/api/api.h"
#include "shim/calls/launches.h"
#include "shim/core/fork.h"
#include "shim/core/identity.h"
#include "shim/core/notes.h"
#include "shim/core/own_stack.h"
#include "shim/output/console.h"
#include "shim/output/file_thread.h"
#include "shim/output/report_writer.h"
#include "shim/output/trace_writer.h"
#include "shim/process/last_thread.h"
#include "shim/process/process.h"
#include "shim/process/signals/fatal.h"
#include "shim/process/timer.h"
#include "shim/vendors/cuda/nvml/sampler.h"

enum {
    REPORTING = 1,
    REPORTED = 2
};
#define OTHER_EXIT_TIMEOUT (5 * SECOND)

struct session session;
static _Atomic bool main_thread_is_gone, is_watched, is_replacing, lacks_threads;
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
    nvml_stop();
    is_watched = false; /* whoever starts the others later tries again */
    if (session.has_threads && !atomic_exchange(&is_watched, true))
        stop_threads();
}

/* Without the first there would be none: the loader is blocked, or the process is at a limit. */
static void start_threads(void *unused)
{
    (void)unused;
    reporter_start_thread(&session.reporter);
    lacks_threads = !session.reporter.has_thread;
    if (!lacks_threads) {
        file_thread_start();
        trace_writer_start();
        timer_start();
        session.has_threads = true;
    }
    outlive_main_thread();
}

static void retry(void *unused)
{
    if (pthread_mutex_trylock(&late_start))
        return;
    if (lacks_threads && !session.ending && !is_replacing)
        start_threads(unused);
    pthread_mutex_unlock(&late_start);
}

void session_retry_threads(void)
{
    if (lacks_threads && session_owns_books())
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
        console_remember();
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
    console_remember();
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

bool session_prepare(void)
{
    if (session_is_running())
        return true;
    if (advance(SESSION_IDLE, prepare) == SESSION_FAILED)
        return false;
    outlive_main_thread();
    return true;
}

bool session_start(void)
{
    return session_is_running() || (advance(SESSION_IDLE, prepare) != SESSION_FAILED &&
                                    advance(SESSION_READY, start) == SESSION_RUNNING);
}

bool session_owns_books(void)
{
    return session_is_running() && session.reporter.pid == getpid();
}

static void report(void *end)
{
    identity_read_environment();
    if (!process_is_exiting())
        nvml_hurry();
    pthread_mutex_lock(&late_start);
    report_writer_write(*(enum process_end *)end, WITH_TEXT);
    pthread_mutex_unlock(&late_start);
}

void session_report(void)
{
    if (session_owns_books())
        run_on_own_stack(report, &(enum process_end){END_RUNNING});
}

void session_end(void)
{
    uint32_t not_yet = 0;
    struct signal_guard signal_guard;

    if (!session_owns_books())
        return;
    fatal_let_signal_win();
    signal_guard_enter(&signal_guard);
    if (atomic_compare_exchange_strong(&session.ending, &not_yet, REPORTING)) {
        run_on_own_stack(report, &(enum process_end){END_EXIT});
        session.ending = REPORTED;
        futex_wake(&session.ending);
    }
    for (struct timeout timeout = timeout_of(OTHER_EXIT_TIMEOUT);
         session.ending == REPORTING && timeout_remains(&timeout);)
        futex_wait(&session.ending, REPORTING, TIMEOUT_STEP);
    signal_guard_leave(&signal_guard);
    fatal_let_signal_win();
}

void session_exit(int status)
{
    if (session_owns_books() && status & 0xff)
        session.has_failed = true;
    session_end();
}

/* One thread at a time: each would else cancel the other's report. */
bool session_before_exec(void)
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

void session_after_failed_exec(void)
{
    run_on_own_stack(resume, NULL);
    is_replacing = false;
}

void session_lose_main_thread(void)
{
    main_thread_is_gone = true;
    outlive_main_thread();
}

void session_drop_books(void)
{
    memset(&session.reporter, 0, sizeof session.reporter);
}

static void forget_session(void)
{
    if (session.state != SESSION_IDLE)
        session_drop_books();
    session.state = SESSION_IDLE;
    session.ending = 0;
    session.has_failed = false;
    catalog_after_fork(&session.catalog);
    session.has_threads = main_thread_is_gone = is_watched = is_replacing = lacks_threads = false;
    pthread_mutex_init(&late_start, NULL);
    own_threads_forget();
}
AFTER_FORK(forget_session);

void session_publish(struct event *event)
{
    event->time = process_time();
    reporter_publish(&session.reporter, event, ring_head(&session.reporter.ring));
}
