#include "shim/output/alert.h"

#include "shim/core/fork.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/output/report_writer.h"

#define TIME_TO_RETRY (500 * MILLISECOND)
#define LONGEST_WAIT (10 * SECOND)
#define POLL (100 * MILLISECOND)
enum {
    MOST_ALERTS = 3
};

static _Atomic unsigned alerts;
static _Atomic uint32_t unchecked; /* failures; while there are any, a thread is waiting */
static uint64_t told_of[2];        /* that failure's time plus one, under the ledger's lock */

enum verdict {
    NOTHING_NEW,
    TOO_YOUNG,
    DUE
};

struct look {
    bool is_urgent; /* a framework's error is on its way to the script */
    bool is_waiting;
};

/* Each smaller try starts the wait again, up to a point. */
static bool has_waited(const struct failure *failure)
{
    uint64_t now = process_time();

    return now >= failure->time + LONGEST_WAIT ||
           (now >= failure->time + TIME_TO_RETRY && now >= failure->tries.time + TIME_TO_RETRY);
}

/* There is nothing new to tell of one sort of memory for as long as the failure that was told still
 * stands. Pinned memory is apart, since a job that does without it may yet fill its device. */
static enum verdict judge(const struct oom_books *oom, bool is_pinned, bool is_urgent)
{
    const struct failure *due = NULL;
    bool is_waiting = false;

    vector_each (failure, &oom->failures) {
        if ((failure->device == DEVICE_PINNED) != is_pinned || failure_awaits_second_try(failure) ||
            failure_is_all_in_doubt(failure))
            continue;
        if (failure->time + 1 == told_of[is_pinned])
            return NOTHING_NEW;
        is_waiting = true;
        if (!due && ((is_urgent && failure->finality == FINAL) || session_fatal_signal() ||
                     has_waited(failure)))
            due = failure;
    }
    if (!due)
        return is_waiting ? TOO_YOUNG : NOTHING_NEW;
    told_of[is_pinned] = due->time + 1;
    return DUE;
}

static void check(void *argument)
{
    const struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    struct look *look = argument;
    bool is_due = false;

    look->is_waiting = false;
    for (int is_pinned = 0; is_pinned < 2 && alerts < MOST_ALERTS; is_pinned++) {
        enum verdict verdict = judge(&ledger->oom, is_pinned, look->is_urgent);

        is_due |= verdict == DUE;
        look->is_waiting |= verdict == TOO_YOUNG;
    }
    alerts += is_due;
    reporter_unlock(&session.reporter);
    if (is_due)
        report_writer_alert();
}

void alert_now(void)
{
    if (alerts < MOST_ALERTS)
        run_on_own_stack(check, &(struct look){.is_urgent = true});
}

void alert_before_death(void)
{
    /* A report on standard error says as much. */
    if (unchecked && process_setup.settings.report.to != TO_STDERR)
        alert_now();
}

static void *await_retry(void *unused)
{
    for (uint32_t seen = unchecked; seen; seen = atomic_fetch_sub(&unchecked, seen) - seen) {
        for (struct look look = {.is_waiting = true}; look.is_waiting; check(&look))
            nap(POLL);
    }
    return unused;
}

static void start_waiting(void *unused)
{
    pthread_t thread;

    if (thread_start(&thread, "memtrack-alert", await_retry, unused))
        pthread_detach(thread);
}

void alert_soon(void)
{
    if (alerts < MOST_ALERTS && !unchecked++)
        run_on_own_stack(start_waiting, NULL);
}

static void forget_alerts(void)
{
    alerts = 0;
    told_of[0] = told_of[1] = 0;
    unchecked = 0;
}
AFTER_FORK(forget_alerts);
