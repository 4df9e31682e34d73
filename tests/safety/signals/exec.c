/* Hosts that replace their process, or try to. */
#include <poll.h>

#include "tests/support/host.h"

#define SCRIPT "echo $0 $WORD; grep SigIgn /proc/self/status; kill $$"

static void exec_by_any_name(const char *path, const char *name)
{
    char *words[] = {"sh", "-c", SCRIPT, "first", NULL}, *variables[] = {"WORD=given", NULL};

    if (given("execv"))
        execv(path, words);
    if (given("execve"))
        execve(path, words, variables);
    if (given("execvp"))
        execvp(name, words);
    if (given("execvpe"))
        execvpe(name, words, variables);
    if (given("execl"))
        execl(path, "sh", "-c", SCRIPT, "first", (char *)NULL);
    if (given("execle"))
        execle(path, "sh", "-c", SCRIPT, "first", (char *)NULL, variables);
    if (given("execlp"))
        execlp(name, "sh", "-c", SCRIPT, "first", (char *)NULL);
    if (given("fexecve"))
        fexecve(open(path, O_RDONLY | O_CLOEXEC), words, variables);
    if (given("execveat"))
        execveat(open("/", O_RDONLY | O_CLOEXEC), path + 1, words, variables, 0);
}

static void at_once(void)
{
    work();
    exec_by_any_name("/bin/sh", "sh");
}

static void missing(void)
{
    work();
    exec_by_any_name("/no/such/program", "no-such-program");
    printf("errno %d\n", errno);
}

/* Only the kernel can tell that an empty file is no program. */
static void refused(void)
{
    work();
    close(creat("empty", 0700));
    for (int i = 0; i < 2; i++) {
        EXPECT(execl("empty", "empty", (char *)NULL), -1);
        EXPECT(errno, ENOEXEC);
    }
    allocate(100 * MiB);
    if (number_given() == SIGKILL)
        poll(NULL, 0, 1000); /* for the trace to catch up */
    raise(number_given());
}

static void again(void)
{
    work();
    execl("/proc/self/exe", "exec", "missing", (char *)NULL);
}

static void in_a_child_of_vfork(void)
{
    work();
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

    if (!child) {
        execlp("true", "true", (char *)NULL);
        _exit(1);
    }
    EXPECT(outcome_of(child), 0);
}

static void as_a_daemon(void)
{
    work();
    OK(daemon(1, 1));
}

MAIN(CASE(at_once), CASE(missing), CASE(refused), CASE(again), CASE(in_a_child_of_vfork),
     CASE(as_a_daemon))
