#include "shim/process/signals/handler_wrappers.h"

#include <stdatomic.h>
#include <stddef.h>

/* A wrapper calls the same handler for ever, so one that the host has saved stays right. The first
 * half are for handlers that were set with SA_SIGINFO. */
#define EIGHT(X, tens) \
    X(tens##0) X(tens##1) X(tens##2) X(tens##3) X(tens##4) X(tens##5) X(tens##6) X(tens##7)
#define EACH_WRAPPER(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03)

enum {
    WRAPPERS = 32
};

static signal_handler *_Atomic handlers[WRAPPERS];
static signal_observer *_Atomic observer;

#define X(octal)                                                            \
    static void wrapper_##octal(int number, siginfo_t *info, void *context) \
    {                                                                       \
        observer(number, info);                                             \
        handlers[octal](number, info, context);                             \
    }
EACH_WRAPPER(X)
#undef X

#define X(octal) wrapper_##octal,
static signal_handler *const wrappers[WRAPPERS] = {EACH_WRAPPER(X)};
#undef X

static int index_of_wrapper(const struct sigaction *action)
{
    for (int i = 0; i < WRAPPERS; i++) {
        if (action->sa_sigaction == wrappers[i])
            return i;
    }
    return -1;
}

bool handler_wrap(struct sigaction *action, signal_observer *observe)
{
    int first = action->sa_flags & SA_SIGINFO ? 0 : WRAPPERS / 2;

    if (index_of_wrapper(action) >= 0)
        return false;
    observer = observe;
    for (int i = first; i < first + WRAPPERS / 2; i++) {
        signal_handler *found = NULL;

        if (atomic_compare_exchange_strong(&handlers[i], &found, action->sa_sigaction) ||
            found == action->sa_sigaction) {
            action->sa_sigaction = wrappers[i];
            action->sa_flags |= SA_SIGINFO;
            return true;
        }
    }
    return false;
}

void handler_unwrap(struct sigaction *action)
{
    int index = index_of_wrapper(action);

    if (index >= 0)
        action->sa_sigaction = handlers[index];
    if (index >= WRAPPERS / 2)
        action->sa_flags &= ~SA_SIGINFO;
}
