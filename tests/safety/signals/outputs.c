/* Hosts whose output has nowhere to go, and one that is stopped and continued. */
#include <linux/capability.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "tests/support/host.h"

enum {
    PAIRS = 20000
};

static void finish(void)
{
    churn(PAIRS);
    say("done\n");
    if (given("signal"))
        raise(SIGTERM);
}

static void plain(void)
{
    work();
    finish();
}

static void mount_output(unsigned long flags)
{
    enter_namespaces(CLONE_NEWNS);
    OK(mkdir("output", 0700));
    OK(mount("none", "output", "tmpfs", flags, "size=64k"));
}

static void full_disk(void)
{
    static const char block[4096];
    int descriptor;

    mount_output(0);
    descriptor = open("output/filler", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    while (write(descriptor, block, sizeof block) > 0)
        continue;
    EXPECT(errno, ENOSPC);
    plain();
}

static void read_only_disk(void)
{
    mount_output(MS_RDONLY);
    plain();
}

/* With no capabilities, even root obeys a folder's mode. */
static void read_only_folder(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {{0}};

    OK(syscall(SYS_capset, &header, none));
    OK(mkdir("output", 0500));
    plain();
}

static void size_limit(void)
{
    OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}));
    plain();
}

static void pipe_to(int descriptor, bool has_reader)
{
    int ends[2];

    OK(pipe2(ends, O_NONBLOCK));
    while (write(ends[1], "full", 4) > 0)
        continue;
    OK(fcntl(ends[1], F_SETFL, 0));
    if (!has_reader)
        close(ends[0]);
    EXPECT(dup2(ends[1], descriptor), descriptor);
    plain();
}

static void closed_pipe(void)
{
    pipe_to(99, false);
}

static void full_pipe(void)
{
    pipe_to(99, true);
}

static void closed_stderr(void)
{
    pipe_to(STDERR_FILENO, false);
}

static void full_stderr(void)
{
    pipe_to(STDERR_FILENO, true);
}

static void unopened_fifo(void)
{
    OK(mkfifo("fifo", 0600));
    plain();
}

static void *churn_beside(void *unused)
{
    use_device(0);
    churn(PAIRS);
    return unused;
}

/* The first stop outlasts every time limit of the library. */
static void stopped(void)
{
    pid_t child = fork();
    int status = 0;

    if (!child) {
        work();
        pthread_t threads[] = {start_thread(churn_beside), start_thread(churn_beside)};
        for (int i = 0; i < 20; i++) {
            churn(PAIRS / 20);
            raise(SIGSTOP);
        }
        for (size_t i = 0; i < COUNT(threads); i++)
            OK(pthread_join(threads[i], NULL));
        return;
    }
    for (int pause = 5500; waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status);
         pause = 1) {
        poll(NULL, 0, pause);
        kill(child, SIGCONT);
    }
    EXPECT(status, 0);
}

MAIN(CASE(plain), CASE(full_disk), CASE(read_only_disk), CASE(read_only_folder), CASE(size_limit),
     CASE(closed_pipe), CASE(full_pipe), CASE(closed_stderr), CASE(full_stderr),
     CASE(unopened_fifo), CASE(stopped))
