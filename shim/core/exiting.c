#include "shim/core/exiting.h"

#include <stdlib.h>

#include "shim/core/at_load.h"
#include "shim/core/fork.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/core/wiring.h"

#define REGISTRATION_TIMEOUT (100 * MILLISECOND)

enum {
    MOST_EXIT_WATCHES = 64
};

AT_LOAD static _Atomic bool exiting;
AT_LOAD static _Atomic uint32_t registrations; /* in progress */

bool process_is_exiting(void)
{
    return exiting;
}

/* The last sample is taken before the runtime releases its contexts. */
void process_begin_exit(void)
{
    if (!exiting && session_is_running())
        wiring()->take_last_sample();
    exiting = true;
}

void process_cancel_exit(void)
{
    exiting = false;
}

static void *register_handler(void *handler)
{
    atexit((void (*)(void))handler);
    registrations--;
    futex_wake(&registrations);
    return NULL;
}

/* A child may have been forked while another thread held the lock of atexit. So there the call is
 * left to a thread that can be stuck for good. */
bool process_at_exit(void (*handler)(void))
{
    struct timeout timeout = timeout_of(REGISTRATION_TIMEOUT);
    pthread_t thread;

    if (!process_setup.is_forked)
        return atexit(handler) == 0;
    registrations++;
    if (!thread_start(&thread, "memtrack-atexit", register_handler, (void *)handler)) {
        registrations--;
        return false;
    }
    pthread_detach(thread);
    for (uint32_t left; (left = registrations) && timeout_remains(&timeout);)
        futex_wait(&registrations, left, TIMEOUT_STEP);
    return true;
}

void process_watch_for_exit(void)
{
    static _Atomic unsigned watches;

    if (watches < MOST_EXIT_WATCHES && watches++ < MOST_EXIT_WATCHES)
        process_at_exit(process_begin_exit);
}

static void forget_registrations(void)
{
    registrations = 0;
}
AFTER_FORK(forget_registrations);
