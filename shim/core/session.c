#include "shim/core/session.h"

#include <string.h>
#include <unistd.h>

#include "shim/core/fork.h"
#include "shim/core/own_stack.h"
#include "shim/core/setup.h"
#include "shim/core/wiring.h"

struct session session;

bool session_prepare(void)
{
    return session_is_running() || wiring()->prepare_session();
}

bool session_start(void)
{
    return session_is_running() || wiring()->start_session();
}

bool session_owns_books(void)
{
    return session_is_running() && session.reporter.pid == getpid();
}

void session_retry_threads(void)
{
    if (session.lacks_threads && session_owns_books())
        wiring()->retry_threads();
}

void session_report(void)
{
    if (session_owns_books())
        wiring()->report();
}

struct asking {
    bool (*question)(const struct ledger *ledger);
    bool answer;
};

static void ask(void *argument)
{
    struct asking *asking = argument;

    asking->answer = asking->question(reporter_lock(&session.reporter, PRODUCER_TIMEOUT));
    reporter_unlock(&session.reporter);
}

bool session_ask(bool (*question)(const struct ledger *ledger))
{
    struct asking asking = {.question = question};

    run_on_own_stack(ask, &asking);
    return asking.answer;
}

void session_publish_since(struct event *event, uint64_t began)
{
    event->time = process_time();
    reporter_publish(&session.reporter, event, began);
}

void session_publish(struct event *event)
{
    event->time = process_time();
    reporter_publish(&session.reporter, event, ring_head(&session.reporter.ring));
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
    session.lacks_threads = session.has_failed = session.is_searching = false;
    session.fatal_signal = 0;
    catalog_after_fork(&session.catalog);
    own_threads_forget();
}
AFTER_FORK(forget_session);
