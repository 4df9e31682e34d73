#include "shim/output/std_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "shim/core/export.h"
#include "shim/core/fork.h"
#include "shim/loader/libc.h"

enum {
    MOST_SEARCHED = 256
};

/* Fingerprints, by descriptor. */
AT_LOAD static struct {
    _Atomic uint64_t at_load, redirected;
    _Atomic uint64_t data; /* put back by dup2 after a while, it is still data */
} streams[STDERR_FILENO + 1];
AT_LOAD static pid_t owner; /* a child of vfork redirects its own descriptors in our memory */

/* A deleted file's inode number passes to the next file; its generation and birth do not. */
static uint64_t incarnation(int descriptor)
{
    struct statx status;
    long generation = 0;

    if (!ioctl(descriptor, FS_IOC_GETVERSION, &generation))
        return (uint64_t)generation;
    if (statx(descriptor, "", AT_EMPTY_PATH, STATX_BTIME, &status) ||
        !(status.stx_mask & STATX_BTIME))
        return 0;
    return (uint64_t)status.stx_btime.tv_sec << 32 | status.stx_btime.tv_nsec;
}

/* 0 for a closed descriptor. */
static uint64_t fingerprint(int descriptor)
{
    const uint64_t mix = UINT64_C(0x9e3779b97f4a7c15);
    int saved = errno;
    struct stat status;
    uint64_t print = 0;

    if (!fstat(descriptor, &status)) {
        print = S_ISREG(status.st_mode) ? incarnation(descriptor) : 0;
        print = ((print * mix + status.st_dev) * mix + status.st_ino) << 1 | 1;
    }
    errno = saved;
    return print;
}

static bool is_standard(int descriptor)
{
    return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO;
}

static bool is_known(uint64_t print)
{
    for (int number = STDOUT_FILENO; print && number <= STDERR_FILENO; number++) {
        if (print == streams[number].at_load || print == streams[number].redirected)
            return true;
    }
    return false;
}

void std_streams_remember(void)
{
    if (owner)
        return;
    streams[STDOUT_FILENO].at_load = fingerprint(STDOUT_FILENO);
    streams[STDERR_FILENO].at_load = fingerprint(STDERR_FILENO);
    owner = getpid();
}

static void take_ownership(void)
{
    owner = getpid();
}
AFTER_FORK(take_ownership);

/* Whoever captures a stream keeps a copy of the first one, to put it back. */
static int find_original(int descriptor)
{
    uint64_t original = streams[descriptor].at_load;

    for (int copy = STDOUT_FILENO; original && copy < MOST_SEARCHED; copy++) {
        if ((fcntl(copy, F_GETFL) & O_ACCMODE) != O_RDONLY && fingerprint(copy) == original)
            return copy;
    }
    return -1;
}

static bool is_nameless(int descriptor)
{
    struct stat status;

    return !fstat(descriptor, &status) && S_ISREG(status.st_mode) && !status.st_nlink;
}

int std_streams_find(int descriptor, bool is_last)
{
    uint64_t print;
    int original;

    if (!is_standard(descriptor))
        return descriptor;
    print = fingerprint(descriptor);
    /* login_tty and daemon redirect inside libc, and nobody sends both streams into data. */
    if (!print || !(is_known(print) || fingerprint(STDOUT_FILENO) == fingerprint(STDERR_FILENO)))
        return find_original(descriptor);
    if (is_last && is_nameless(descriptor) && (original = find_original(descriptor)) >= 0)
        return original;
    return descriptor;
}

static bool is_followed(int descriptor)
{
    return is_standard(descriptor) && owner == getpid();
}

static void before_redirection(int from, int to)
{
    uint64_t print;

    if (!is_followed(to))
        return;
    /* Opened just after the close, the log is there already, and dup2 says what it is for. */
    if (from == to)
        streams[to].data = 0;
    else if ((print = fingerprint(to)) && !is_known(print))
        streams[to].data = print;
}

static void after_redirection(int to)
{
    uint64_t print;

    if (is_followed(to) && (print = fingerprint(to)) != streams[to].data)
        streams[to].redirected = print;
}

EXPORT int dup2(int from, int to)
{
    int result;

    before_redirection(from, to);
    result = NEXT(dup2)(from, to);
    after_redirection(result);
    return result;
}

EXPORT int dup3(int from, int to, int flags)
{
    int result;

    before_redirection(from, to);
    result = NEXT(dup3)(from, to, flags);
    after_redirection(result);
    return result;
}

static FILE *reopen(__typeof__(freopen) *next, const char *path, const char *mode, FILE *stream)
{
    FILE *result = next(path, mode, stream);

    if (result && (result == stdout || result == stderr))
        after_redirection(fileno_unlocked(result));
    return result;
}

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    return reopen(NEXT(freopen), path, mode, stream);
}

EXPORT FILE *freopen64(const char *path, const char *mode, FILE *stream)
{
    return reopen(NEXT(freopen64), path, mode, stream);
}
