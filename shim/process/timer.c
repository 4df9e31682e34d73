#include "shim/process/timer.h"

#include <errno.h>

#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/holders/while_running.h"
#include "shim/output/alert.h"
#include "shim/output/report_writer.h"
#include "shim/process/signals/fatal.h"

#define METRICS_INTERVAL (15 * SECOND)

enum request {
    NOTHING,
    REPORT,
    STOP
};

static _Atomic uint32_t request;
static struct sigaction hosts_action;

void timer_wake(void)
{
    uint32_t nothing = NOTHING;

    atomic_compare_exchange_strong(&request, &nothing, REPORT);
    futex_wake(&request);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;

    timer_wake();
    errno = saved;
    if (hosts_action.sa_handler == SIG_DFL || hosts_action.sa_handler == SIG_IGN)
        return;
    if (hosts_action.sa_flags & SA_SIGINFO)
        hosts_action.sa_sigaction(number, info, context);
    else
        hosts_action.sa_handler(number);
}

/* A handler that the host has keeps its mask and its way with interrupted calls. */
static void handle(int number)
{
    struct sigaction action;

    if (sigaction(number, NULL, &action) || action.sa_sigaction == on_signal)
        return;
    hosts_action = action;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        action.sa_flags = SA_RESTART | SA_ONSTACK;
    action.sa_flags |= SA_SIGINFO;
    action.sa_sigaction = on_signal;
    sigaction(number, &action, NULL);
}

static uint64_t interval(void)
{
    const struct settings *settings = &process_setup.settings;

    if (!*settings->output && !*settings->metrics)
        return 0;
    return settings->interval || !*settings->metrics ? settings->interval : METRICS_INTERVAL;
}

static void *run(void *unused)
{
    uint64_t due = interval() ? clock_now() + interval() : FOREVER;

    while (request != STOP && !session_fatal_signal()) {
        uint32_t report = REPORT;
        uint64_t now = clock_now();

        if (atomic_compare_exchange_strong(&request, &report, NOTHING)) {
            if (!session_fatal_signal())
                holders_search_for_report();
            if (!session_fatal_signal())
                report_writer_write(END_RUNNING, WITH_TEXT);
        } else if (now >= due) {
            report_writer_write(END_RUNNING, WITHOUT_TEXT);
            due = clock_now() + interval();
        } else {
            futex_wait(&request, NOTHING, due - now < SECOND ? due - now : SECOND);
            fatal_look_for_stuck();
        }
    }
    if (session_fatal_signal()) {
        alert_before_death();
        report_writer_write(END_SIGNAL, WITH_TEXT);
    }
    fatal_release();
    return unused;
}

void timer_start(void)
{
    const struct settings *settings = &process_setup.settings;
    bool has_destination =
        settings->report.to != TO_NOWHERE || *settings->output || *settings->metrics;
    bool handles_fatal = settings->handlers && has_destination;
    pthread_t thread;

    request = NOTHING;
    if (settings->signal)
        handle(settings->signal);
    if (!(handles_fatal || settings->signal || interval()) ||
        !thread_start(&thread, "memtrack-timer", run, NULL))
        return;
    pthread_detach(thread);
    if (handles_fatal)
        fatal_start(timer_wake);
}

void timer_stop(void)
{
    request = STOP;
    futex_wake(&request);
}
