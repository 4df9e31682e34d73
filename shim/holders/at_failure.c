/* The best moment is just before the framework raises its error: the GIL is held, no lock is, and
 * no frame has been unwound. */
#include "shim/holders/at_failure.h"

#include <errno.h>

#include "shim/core/fork.h"
#include "shim/core/session.h"
#include "shim/holders/allowance.h"
#include "shim/holders/at_exit.h"
#include "shim/holders/search.h"
#include "shim/output/alert.h"
#include "tracker/ledger/holders/searches.h"

static _Atomic bool is_expected, owes_alert, has_hooks, is_new_cell;
/* A loop that keeps failing is not to take the time from a later failure elsewhere. */
static struct allowance for_new, for_repeated;

static void hear_error(const char *error_class)
{
    if (!is_expected || !error_class ||
        !cpython.PyType_IsSubtype(error_class, cpython.runtime_error))
        return;
    /* The error will come again, on the thread that waits for this one's backward pass. */
    if (session.is_searching || (search_reader() && search_reader()->is_inside_pass()))
        return;
    is_expected = false;
    if (session_owns_books() && is_new_cell && session_ask(searches_have_missed_refusal)) {
        is_new_cell = false;
        search_run((struct search){.reason = SEARCH_AT_FAILURE});
    } else if (session_owns_books() && session_ask(searches_are_owed_to_failure)) {
        allowance_spend(session_ask(searches_would_repeat) ? &for_repeated : &for_new,
                        (struct search){.reason = SEARCH_AT_FAILURE});
    }
    if (atomic_exchange(&owes_alert, false))
        alert_now();
}

void holders_expect_failure(void)
{
    int saved = errno;
    const struct object_reader *reader = search_reader();

    if (reader && !atomic_exchange(&has_hooks, true)) {
        reader->listen_for_errors(hear_error);
        holders_watch_for_exit();
        holders_watch_for_system_exit();
    }
    if (reader)
        is_expected = true;
    errno = saved;
}

void holders_search_and_alert(void)
{
    if (is_expected)
        owes_alert = true;
    else
        alert_now();
}

void holders_begin_cell(void)
{
    is_new_cell = true;
    for_new.paid_off = for_repeated.paid_off = 0;
}

static void forget_refusals(void)
{
    is_expected = owes_alert = is_new_cell = false;
    for_new = for_repeated = (struct allowance){0};
}
AFTER_FORK(forget_refusals);
