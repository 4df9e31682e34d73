/* Reports before libc replaces the process. Its functions call one another directly, so each needs
 * a wrapper. A child of vfork may call them, so nothing here writes unless it owns the books. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/export.h"
#include "shim/core/session.h"
#include "shim/loader/libc.h"
#include "shim/process/lifecycle.h"

int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags);

static bool is_program(int folder, const char *path)
{
    struct stat status;

    return !fstatat(folder, path, &status, AT_EMPTY_PATH) && S_ISREG(status.st_mode) &&
           status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}

static bool is_on_path(const char *name)
{
    const char *folder = getenv("PATH");
    char path[PATH_MAX];

    if (!folder)
        return true;
    for (int length;; folder += length + 1) {
        length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (is_program(AT_FDCWD, path))
            return true;
        if (!folder[length])
            return false;
    }
}

/* Python and the shells try each folder of PATH in turn: no report for what is bound to fail. */
static bool report_first(int folder, const char *path, bool searches)
{
    return session_owns_books() &&
           (searches && !strchr(path, '/') ? is_on_path(path) : is_program(folder, path)) &&
           lifecycle_before_exec();
}

static int go_on(bool has_reported, int result)
{
    int saved = errno;

    if (has_reported)
        lifecycle_after_failed_exec();
    errno = saved;
    return result;
}

EXPORT int execv(const char *path, char *const words[])
{
    bool has_reported = report_first(AT_FDCWD, path, false);

    return go_on(has_reported, NEXT(execv)(path, words));
}

EXPORT int execve(const char *path, char *const words[], char *const variables[])
{
    bool has_reported = report_first(AT_FDCWD, path, false);

    return go_on(has_reported, NEXT(execve)(path, words, variables));
}

EXPORT int execvp(const char *name, char *const words[])
{
    bool has_reported = report_first(AT_FDCWD, name, true);

    return go_on(has_reported, NEXT(execvp)(name, words));
}

EXPORT int execvpe(const char *name, char *const words[], char *const variables[])
{
    bool has_reported = report_first(AT_FDCWD, name, true);

    return go_on(has_reported, NEXT(execvpe)(name, words, variables));
}

EXPORT int fexecve(int descriptor, char *const words[], char *const variables[])
{
    bool has_reported = report_first(descriptor, "", false);

    return go_on(has_reported, NEXT(fexecve)(descriptor, words, variables));
}

/* libc has had it only since 2.34. */
EXPORT int execveat(int folder, const char *path, char *const words[], char *const variables[],
                    int flags)
{
    bool has_reported = report_first(folder, path, false);

    return go_on(has_reported,
                 NEXT(execveat)
                     ? NEXT(execveat)(folder, path, words, variables, flags)
                     : (int)syscall(SYS_execveat, folder, path, words, variables, flags));
}

static size_t count_words(const char *first, va_list rest)
{
    size_t count = 1;
    va_list copy;

    va_copy(copy, rest);
    for (const char *word = first; word; word = va_arg(copy, const char *))
        count++;
    va_end(copy);
    return count;
}

/* With no `run`, the variables follow the words. */
static int run_listed(__typeof__(execv) *run, const char *path, const char *first, va_list rest)
{
    char *words[count_words(first, rest)];

    words[0] = (char *)first;
    for (size_t i = 0; words[i]; i++)
        words[i + 1] = va_arg(rest, char *);
    return run ? run(path, words) : execve(path, words, va_arg(rest, char **));
}

#define DEFINE_LISTED(name, run)                              \
    EXPORT int name(const char *path, const char *first, ...) \
    {                                                         \
        va_list rest;                                         \
        int result;                                           \
                                                              \
        va_start(rest, first);                                \
        result = run_listed(run, path, first, rest);          \
        va_end(rest);                                         \
        return result;                                        \
    }
DEFINE_LISTED(execl, execv)
DEFINE_LISTED(execlp, execvp)
DEFINE_LISTED(execle, NULL)

/* The process that calls it ends inside libc, where no handler runs. */
EXPORT int daemon(int keeps_folder, int keeps_descriptors)
{
    lifecycle_end();
    return NEXT(daemon)(keeps_folder, keeps_descriptors);
}
