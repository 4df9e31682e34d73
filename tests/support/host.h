/* What the hosts that end, fork and lose their files share. */
#ifndef TESTS_SUPPORT_HOST_H
#define TESTS_SUPPORT_HOST_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/case.h"

/* Leaves 24 MiB, after a peak of 60. */
static inline void work(void)
{
    use_device(0);
    CUdeviceptr first = allocate(40 * MiB);
    allocate(20 * MiB);
    OK(cuMemFree(first));
    allocate(4 * MiB);
}

static inline void churn(long pairs)
{
    while (pairs--)
        OK(cuMemFree(allocate(MiB)));
}

static inline void say(const char *text)
{
    EXPECT(write(STDOUT_FILENO, text, strlen(text)), strlen(text));
}

static inline int number_given(void)
{
    return (int)strtol(case_argument, NULL, 10);
}

static inline bool given(const char *word)
{
    return !strcmp(case_argument, word);
}

/* The child's exit status, or minus its signal. */
static inline int outcome_of(pid_t child)
{
    int status = 0;

    EXPECT(waitpid(child, &status, __WALL), child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

static inline pthread_t start_thread(void *(*run)(void *))
{
    pthread_t thread;

    OK(pthread_create(&thread, NULL, run, NULL));
    return thread;
}

static inline void write_file(const char *path, const char *text)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);

    EXPECT(write(descriptor, text, strlen(text)), strlen(text));
    close(descriptor);
}

/* Needs no privilege, but a process with one thread. */
static inline void enter_namespaces(int flags)
{
    char user[32], group[32];

    snprintf(user, sizeof user, "0 %u 1", geteuid());
    snprintf(group, sizeof group, "0 %u 1", getegid());
    if (unshare(CLONE_NEWUSER | flags)) {
        skip_unless(errno == EINVAL, "needs user namespaces");
        REQUIRE(!"a single thread");
    }
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user);
    write_file("/proc/self/gid_map", group);
}

#endif
