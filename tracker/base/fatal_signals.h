/* The signals that end a process by default, and that get a last report. */
#ifndef TRACKER_BASE_FATAL_SIGNALS_H
#define TRACKER_BASE_FATAL_SIGNALS_H

#include <signal.h>

/* clang-format off */
#define FATAL_SIGNALS(X) \
    X(SIGSEGV) X(SIGBUS) X(SIGILL) X(SIGFPE) X(SIGABRT) X(SIGTERM) X(SIGINT) X(SIGHUP) \
    X(SIGQUIT) X(SIGXCPU) X(SIGXFSZ) X(SIGPIPE) X(SIGALRM) X(SIGUSR1) X(SIGUSR2)
/* clang-format on */

enum {
    STANDARD_SIGNALS = 32 /* above all of those */
};

#endif
