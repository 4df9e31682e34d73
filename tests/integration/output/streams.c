/* Hosts that change their standard streams. `log` is a redirection, and `data` the job's own file.
 */
#include <poll.h>

#include "tests/support/host.h"

static int create(const char *name)
{
    return open(name, O_WRONLY | O_CREAT, 0600);
}

static void fail_to_allocate(void)
{
    EXPECT(cuMemAlloc(&(CUdeviceptr){0}, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
}

static void await_text(int descriptor)
{
    while (lseek(descriptor, 0, SEEK_END) <= 0)
        poll(NULL, 0, 10);
}

static void redirect(void)
{
    work();
    if (given("dup2")) {
        dup2(create("log"), STDERR_FILENO);
    } else if (given("dup3")) {
        dup3(create("log"), STDERR_FILENO, O_CLOEXEC);
    } else if (given("freopen")) {
        REQUIRE(freopen("log", "w", stderr));
    } else if (given("freopen64")) {
        REQUIRE(freopen64("log", "w", stderr));
    } else if (given("close_first")) {
        close(STDERR_FILENO);
        dup2(create("log"), STDERR_FILENO);
    } else if (given("child_too")) {
        int other = create("other");
        pid_t child;

        dup2(create("log"), STDERR_FILENO);
        /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
        if (!(child = vfork()))
            _exit(dup2(other, STDERR_FILENO) < 0); /* NOLINT(clang-analyzer-unix.Vfork) */
        OK(outcome_of(child));
    }
    fail_to_allocate();
    await_text(STDERR_FILENO);
}

static void redirect_in_child(void)
{
    pid_t child = fork();

    if (child)
        OK(outcome_of(child));
    else
        redirect();
}

/* As pytest does: into a file with no name, which it reads when the test is over. */
static void capture(void)
{
    int original = dup(STDERR_FILENO), file = fileno(tmpfile());
    char text[4096] = "";

    work();
    dup2(file, STDERR_FILENO);
    fail_to_allocate();
    await_text(file);
    REQUIRE(pread(file, text, sizeof text - 1, 0) > 0);
    say(text);
    if (given("killed"))
        raise(SIGTERM);
    dup2(original, STDERR_FILENO);
}

static void reuse(void)
{
    int number = given("stdout") ? STDOUT_FILENO : STDERR_FILENO;

    if (!given("early"))
        work();
    if (given("copy_kept"))
        REQUIRE(dup(number) > 0);
    if (given("same_inode")) {
        int log = create("log");

        dup2(log, number);
        close(log);
        unlink("log");
    }
    int data = given("copied") ? create("data") : -1;

    close(number);
    EXPECT(given("copied") ? dup(data) : create("data"), number);
    EXPECT(write(number, "data", 4), 4);
    if (given("put_back")) {
        int saved = dup(number);

        dup2(create("log"), number);
        dup2(saved, number);
    }
    if (given("early"))
        work();
}

static void fill(int descriptor)
{
    OK(fcntl(descriptor, F_SETFL, O_NONBLOCK));
    while (write(descriptor, "\n", 1) > 0)
        continue;
    OK(fcntl(descriptor, F_SETFL, 0));
}

static void full_pipe(void)
{
    work();
    fill(given("stdout") ? STDOUT_FILENO : STDERR_FILENO);
    close(create("filled"));
    if (given("hang")) {
        fail_to_allocate();
        pause();
    }
}

MAIN(CASE(redirect), CASE(redirect_in_child), CASE(capture), CASE(reuse), CASE(full_pipe))
