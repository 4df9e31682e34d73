/* For programs and libraries whose native stacks must be known. */
#ifndef TESTS_SUPPORT_STACKS_H
#define TESTS_SUPPORT_STACKS_H

#include <signal.h>

#include "tests/support/case.h"

/* A function that keeps its own frame and its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

typedef void allocating_function(size_t bytes);

/* Calls from a signal handler, which gives a stack that no simple rule can unwind. */
static inline void through_signal(void (*handler)(int))
{
    REQUIRE(signal(SIGUSR1, handler) != SIG_ERR);
    OK(raise(SIGUSR1));
}

#endif
