/* Puts a handler of ours in the place of a signal's default action, unseen by the host.
 *
 * Hosts act on what they find: Python raises KeyboardInterrupt only if it found the default, and a
 * JVM passes a crash on to the handler before its own. So `sigaction` and `signal` show ours as the
 * default, and a host that restores the default gets ours again. They hide the wrappers of
 * handler_wrappers.h in the same way. */
#ifndef SHIM_PROCESS_SIGNALS_DISPOSITIONS_H
#define SHIM_PROCESS_SIGNALS_DISPOSITIONS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "shim/process/signals/handler_wrappers.h"

enum {
    MOST_ABOVE_HANDLER = 16 << 10
};

/* For a handler of ours. Code that found it by asking the kernel may call it with the number alone;
 * true details lie just above it on the stack. */
static inline bool has_details(int number, const siginfo_t *info)
{
    return (uintptr_t)info - (uintptr_t)__builtin_frame_address(0) < MOST_ABOVE_HANDLER &&
           info->si_signo == number;
}

/* At load: where receipts are due, wraps the handlers that are set already. */
void dispositions_prepare(void);
/* From now on `handler` runs whenever the action is the default. All signals share one handler. */
void dispositions_take(int number, signal_handler *handler);
/* Sets the true default, for good. */
void dispositions_give_back(int number);
/* Whether the kernel calls our handler itself, with all three arguments. */
bool dispositions_is_ours(int number);
/* Puts back every default as it was found. */
void dispositions_give_all_back(void);

#endif
