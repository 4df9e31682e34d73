/* Hosts that start other processes, or change what their own process is. */
#include <spawn.h>
#include <sys/stat.h>

#include "tests/support/host.h"

static int die_by_signal(void *unused)
{
    (void)unused;
    signal(SIGTERM, SIG_DFL);
    return kill(getpid(), SIGTERM);
}

static pid_t start_child(void)
{
    static _Alignas(16) char stack[1 << 16];
    pid_t child = 0;

    if (given("posix_spawn")) {
        OK(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", "kill $$", NULL},
                        environ));
        return child;
    }
    if (given("vfork"))
        return clone(die_by_signal, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    child = given("fork") ? fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (!child)
        _exit(kill(getpid(), SIGTERM));
    return child;
}

static void children(void)
{
    work();
    for (int i = 0; i < 10; i++) {
        EXPECT(given("system") ? -WTERMSIG(system("kill $$")) /* NOLINT(cert-env33-c) */
                               : outcome_of(start_child()),
               -SIGTERM);
        churn(1);
    }
    raise(SIGTERM);
}

static void signalled_worker(void)
{
    pid_t child = fork();

    if (!child) {
        work();
        raise(SIGTERM);
    }
    EXPECT(outcome_of(child), -SIGTERM);
}

static void changes(void)
{
    if (given("daemon"))
        OK(daemon(0, 1));
    if (given("unshare")) {
        OK(cuInit(0));
        enter_namespaces(CLONE_NEWNS);
        OK(setns(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC), CLONE_NEWNS));
    }
    if (given("chroot"))
        enter_namespaces(0);
    work();
    if (given("chdir"))
        OK(chdir("/"));
    if (given("chroot"))
        OK(mkdir("jail", 0700) || chroot("jail") || chdir("/"));
    /* libc has every thread follow, by a signal that cannot be blocked. */
    if (given("setuid"))
        OK(setuid(geteuid() ? geteuid() : 65534));
    churn(10);
    say("done\n");
}

MAIN(CASE(children), CASE(signalled_worker), CASE(changes))
