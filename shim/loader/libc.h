/* The definitions beneath our wrappers of libc's functions: libc's, or a later preload's. */
#ifndef SHIM_LOADER_LIBC_H
#define SHIM_LOADER_LIBC_H

#include <stdbool.h>

/* clang-format off */
#define LIBC_FUNCTIONS(X)                                                                  \
    X(_exit) X(daemon) X(setenv)                                                           \
    X(dladdr) X(dladdr1) X(dlclose) X(dlmopen) X(dlopen)                                   \
    X(dup2) X(dup3) X(freopen) X(freopen64)                                                \
    X(execv) X(execve) X(execveat) X(execvp) X(execvpe) X(fexecve)                         \
    X(sigaction) X(sigaltstack) X(signal) X(sigset) X(__sysv_signal)                       \
    X(sigtimedwait) X(sigwait) X(sigwaitinfo)
/* clang-format on */

enum libc_function {
#define X(name) LIBC_##name,
    LIBC_FUNCTIONS(X)
#undef X
    LIBC_FUNCTION_COUNT
};

/* At load, where it is safe to. Another library's constructor may ask earlier yet. */
void libc_find_all(void);
/* NULL if this libc lacks it. Safe in a signal handler and in a child of vfork. */
void *libc_next(enum libc_function function);
#define NEXT(name) ((__typeof__(name) *)libc_next(LIBC_##name))

/* dlopen, for a thread of ours. False while the loader is busy: try again later. */
bool libc_try_open(const char *name, int flags, void **handle);

#endif
