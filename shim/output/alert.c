#include "shim/output/alert.h"

#include "shim/core/exiting.h"
#include "shim/core/fork.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/output/report_writer.h"
#include "tracker/ledger/oom/progress.h"

#define TIME_TO_RETRY (500 * MILLISECOND)
#define LONGEST_WAIT (10 * SECOND)
#define POLL (100 * MILLISECOND)
enum {
    MOST_AT_ONCE = 3,
    MOST_DOUBLINGS = 2 /* of the wait for a later one, so that a hang is still told soon */
};

static _Atomic uint32_t unchecked; /* failures; while there are any, a thread is waiting */
static _Atomic bool has_told;

/* Under the ledger's lock. Pinned memory is apart, since a job that does without it may yet fill
 * its device. */
static struct told {
    uint64_t time; /* of the last failure that was, plus one */
    struct milestone progress;
    unsigned at_once, late;
} told_of[2];

enum verdict {
    NOTHING_NEW,
    TOO_YOUNG,
    DUE
};

struct look {
    bool is_urgent; /* a framework's error is on its way to the script */
    bool is_last;   /* the process is ending */
    bool is_waiting;
};

/* Each smaller try starts the wait again, up to a point. */
static bool has_waited(const struct failure *failure, uint64_t since)
{
    uint64_t now = process_time();

    return now >= since + LONGEST_WAIT ||
           (now >= since + TIME_TO_RETRY && now >= failure->tries.time + TIME_TO_RETRY);
}

static bool may_be_told(const struct failure *failure, bool is_pinned)
{
    return (failure->device == DEVICE_PINNED) == is_pinned && !failure_awaits_second_try(failure) &&
           !failure_is_all_in_doubt(failure);
}

/* Where failures keep coming the latest is never old, but one that work has followed stands. */
static bool any_has_waited(const struct oom_books *oom, bool is_pinned)
{
    vector_each (failure, &oom->failures) {
        bool has_stood = failure->repeats < failure->count &&
                         process_time() >= failure->first.time + TIME_TO_RETRY;

        if (may_be_told(failure, is_pinned) &&
            (has_stood || has_waited(failure, failure->first.time)))
            return true;
    }
    return false;
}

static const struct failure *latest_of(const struct oom_books *oom, bool is_pinned)
{
    const struct failure *latest = NULL;

    vector_each (failure, &oom->failures) {
        if (may_be_told(failure, is_pinned) &&
            (!latest || failure->last_position > latest->last_position))
            latest = failure;
    }
    return latest;
}

static bool still_stands(const struct oom_books *oom, const struct told *told)
{
    vector_each (failure, &oom->failures) {
        if (failure->first.time < told->time)
            return true;
    }
    return false;
}

/* The first failure is told at once, as are a few that each come after a step. Any other is told
 * once the job has done nothing since for a while, and that while doubles each time. So a search or
 * a server that fails often is not flooded, and one that hangs is still heard of. */
static enum verdict judge(const struct ledger *ledger, bool is_pinned, const struct look *look)
{
    const struct failure *failure = latest_of(&ledger->oom, is_pinned);
    struct told *told = &told_of[is_pinned];
    bool is_first = !still_stands(&ledger->oom, told), is_sure;

    if (!failure || failure->last.time < told->time ||
        (!is_first && progress_got_past(ledger, failure, 0)))
        return NOTHING_NEW;
    is_sure = look->is_last || (look->is_urgent && failure->finality == FINAL);
    if (told->at_once < MOST_AT_ONCE &&
        (is_first || progress_has_stepped(ledger, &told->progress))) {
        if (!is_sure && !(is_first ? any_has_waited(&ledger->oom, is_pinned)
                                   : has_waited(failure, failure->last.time)))
            return TOO_YOUNG;
        told->at_once++;
    } else {
        if (!look->is_last &&
            process_time() < failure->last_time + (2 * TIME_TO_RETRY << told->late))
            return TOO_YOUNG;
        told->late += told->late < MOST_DOUBLINGS;
    }
    has_told = true;
    told->time = failure->last.time + 1;
    told->progress = failure->last.progress;
    return DUE;
}

static void check(void *argument)
{
    const struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    struct look *look = argument;
    enum verdict verdicts[2];

    look->is_last |= session_fatal_signal() != 0;
    for (int is_pinned = 0; is_pinned < 2; is_pinned++)
        verdicts[is_pinned] = judge(ledger, is_pinned, look);
    reporter_unlock(&session.reporter);
    look->is_waiting = verdicts[0] == TOO_YOUNG || verdicts[1] == TOO_YOUNG;
    for (int is_pinned = 1; is_pinned >= 0; is_pinned--) {
        if (verdicts[is_pinned] == DUE && !(process_is_exiting() && report_writer_follows_alerts()))
            report_writer_alert(is_pinned);
    }
}

void alert_now(void)
{
    run_on_own_stack(check, &(struct look){.is_urgent = true});
}

void alert_before_death(void)
{
    /* A report on standard error says as much. */
    if (unchecked && !report_writer_follows_alerts())
        run_on_own_stack(check, &(struct look){.is_last = true});
}

void alert_at_exit(void)
{
    if (unchecked && has_told && process_setup.settings.report.to == TO_ALERTS &&
        !report_writer_follows_alerts())
        check(&(struct look){.is_last = true});
}

static void *await_retry(void *unused)
{
    for (uint32_t seen = unchecked; seen; seen = atomic_fetch_sub(&unchecked, seen) - seen) {
        for (struct look look = {.is_waiting = true}; look.is_waiting; check(&look)) {
            /* What a search finds may change the cause. */
            do
                nap(POLL);
            while (session.is_searching);
        }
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
    if (!unchecked++)
        run_on_own_stack(start_waiting, NULL);
}

static void forget_alerts(void)
{
    told_of[0] = told_of[1] = (struct told){0};
    unchecked = 0;
    has_told = false;
}
AFTER_FORK(forget_alerts);
