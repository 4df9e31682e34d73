/* Between two bytecodes of the main thread no operation of its own is half done, so a search waits
 * for that where it can. For other threads, and for a signal, a thread of ours takes the GIL. */
#include "shim/holders/while_running.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/fork.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/holders/allowance.h"
#include "tracker/analysis/findings/growth/unsearched.h"

#define TIME_FOR_THE_GIL SECOND

enum {
    IDLE,
    WAITING,
    HAS_GIL
};

/* By reason: at most one search of each is on its way. */
static _Atomic uint32_t progress[SEARCH_REASONS];
static struct allowance allowance;

static bool is_wanted(enum search_reason reason)
{
    return search_reader() && (reason != SEARCH_AT_GROWTH || session_ask(growth_is_unsearched));
}

static bool try_search(struct search search)
{
    return search.reason == SEARCH_AT_GROWTH ? allowance_spend(&allowance, search)
                                             : search_run(search);
}

static int search_on_main_thread(void *argument)
{
    enum search_reason reason = (uintptr_t)argument;

    if (is_wanted(reason))
        try_search((struct search){.reason = reason});
    progress[reason] = IDLE;
    return 0;
}

/* If Python exits meanwhile, this thread ends as its daemon threads do. */
static bool search_with_gil(enum search_reason reason, _Atomic uint32_t *state)
{
    uint64_t deadline = clock_now() + TIME_FOR_A_PASS_TO_END;

    for (; is_wanted(reason); nap(MILLISECOND)) {
        int gil = cpython.PyGILState_Ensure();
        bool can_wait = clock_now() < deadline, is_done;

        *state = HAS_GIL;
        is_done = try_search((struct search){reason, .can_wait = can_wait});
        cpython.PyGILState_Release(gil);
        if (is_done || clock_now() > deadline + TIME_FOR_NAMES)
            return is_done;
    }
    return false;
}

static void *search_on_own_thread(void *argument)
{
    enum search_reason reason = (uintptr_t)argument;

    search_with_gil(reason, &progress[reason]);
    progress[reason] = IDLE;
    futex_wake(&progress[reason]);
    return NULL;
}

static void start_thread(void *reason)
{
    pthread_t thread;

    if (thread_start(&thread, "memtrack-search", search_on_own_thread, reason))
        pthread_detach(thread);
    else
        progress[(uintptr_t)reason] = IDLE;
}

static bool claim(enum search_reason reason)
{
    return search_reader() &&
           atomic_compare_exchange_strong(&progress[reason], &(uint32_t){IDLE}, WAITING);
}

void holders_search_soon(enum search_reason reason)
{
    void *argument = (void *)(uintptr_t)reason;

    if (claim(reason) &&
        (syscall(SYS_gettid) != getpid() || !cpython.interpreter->own_thread_state() ||
         cpython.Py_AddPendingCall(search_on_main_thread, argument)))
        run_on_own_stack(start_thread, argument);
}

bool holders_search_now(void)
{
    _Atomic uint32_t state = IDLE;

    return search_with_gil(SEARCH_ON_REQUEST, &state);
}

void holders_search_for_report(void)
{
    uint64_t began = clock_now();
    uint32_t state;

    if (claim(SEARCH_ON_REQUEST))
        start_thread((void *)SEARCH_ON_REQUEST);
    while ((state = progress[SEARCH_ON_REQUEST]) != IDLE && !session_fatal_signal() &&
           clock_now() - began <
               TIME_FOR_THE_GIL + (state == HAS_GIL ? TIME_FOR_A_PASS_TO_END + TIME_FOR_NAMES : 0))
        futex_wait(&progress[SEARCH_ON_REQUEST], state, TIMEOUT_STEP);
}

static void forget_searches(void)
{
    for (enum search_reason reason = 0; reason < SEARCH_REASONS; reason++)
        progress[reason] = IDLE;
    allowance = (struct allowance){0};
}
AFTER_FORK(forget_searches);
