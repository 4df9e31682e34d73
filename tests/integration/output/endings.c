/* Hosts whose fatal signal does not simply reach the library's handler. */
#include "tests/support/host.h"

/* The parent of a vfork waits as a thread in a hung driver does. */
static void stuck(void)
{
    pid_t parent = getpid();
    int ends[2];
    char byte;

    OK(pipe(ends));
    work();
    if (given("blocked")) {
        sigset_t only;

        sigemptyset(&only);
        sigaddset(&only, SIGTERM);
        OK(sigprocmask(SIG_BLOCK, &only, NULL));
    }
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (!vfork()) {
        close(ends[1]);
        kill(parent, SIGTERM);
        _exit(given("blocked") ? (int)sleep(3) : (int)read(ends[0], &byte, 1));
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
}

static void raise_again(int number)
{
    say("handled\n");
    raise(number);
}

static void handle_once(void)
{
    struct sigaction action = {.sa_handler = raise_again, .sa_flags = SA_RESETHAND}, shown;

    if (given("late"))
        work();
    OK(sigaction(SIGTERM, &action, NULL));
    if (!given("late"))
        work();
    OK(sigaction(SIGTERM, NULL, &shown));
    REQUIRE(shown.sa_handler == raise_again && !(shown.sa_flags & SA_SIGINFO));
    raise(SIGTERM);
}

MAIN(CASE(stuck), CASE(handle_once))
