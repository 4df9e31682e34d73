/* Hosts that find a handler by another route than `sigaction`, or leave it little room. */
#include <sys/mman.h>

#include "tests/support/host.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* sigset */

/* As the kernel has it. */
static struct {
    union {
        sighandler_t plain;
        void (*detailed)(int, siginfo_t *, void *);
    };
    unsigned long flags, restorer, mask;
} found;

static void ask_kernel(int number)
{
    OK(syscall(SYS_rt_sigaction, number, NULL, &found, sizeof found.mask));
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    say("cleaned up\n");
    if (found.plain == SIG_DFL) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (given("details")) {
        found.detailed(number, info, context);
    } else {
        if (given("restored"))
            OK(syscall(SYS_rt_sigaction, number, &found, NULL, sizeof found.mask));
        found.detailed(number, as_pointer(8), NULL); /* whatever the registers held */
    }
}

static void chain(void)
{
    ask_kernel(SIGTERM);
    OK(sigaction(SIGTERM, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO},
                 NULL));
    kill(getpid(), SIGTERM);
    say("lived on\n");
}

static void to_the_default(void)
{
    work();
    chain();
}

static void note_signal(int number)
{
    (void)number;
    (void)!write(STDOUT_FILENO, "first handler\n", sizeof "first handler");
}

static void to_a_handler(void)
{
    signal(SIGTERM, note_signal);
    chain();
}

static void old_setters(void)
{
    work();
    REQUIRE(sigset(SIGTERM, note_signal) == SIG_DFL && sigset(SIGTERM, SIG_HOLD) == note_signal);
    REQUIRE(sigset(SIGTERM, SIG_DFL) == SIG_HOLD);
    REQUIRE(ssignal(SIGTERM, note_signal) == SIG_DFL && ssignal(SIGTERM, SIG_DFL) == note_signal);
    raise(SIGTERM);
}

static void ignore_details(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

/* Prints what `sigaction` shows of handlers with several flags, before and after each has run. */
static void shown(void)
{
    static const int flags[] = {0, SA_SIGINFO, SA_RESETHAND, SA_RESETHAND | SA_SIGINFO, SA_NODEFER};

    for (size_t i = 0; i < 2 * COUNT(flags); i++) {
        struct sigaction action = {.sa_sigaction = ignore_details, .sa_flags = flags[i / 2]};

        sigaddset(&action.sa_mask, SIGHUP);
        OK(sigaction(SIGUSR1, &action, NULL));
        if (i % 2)
            raise(SIGUSR1);
        OK(sigaction(SIGUSR1, NULL, &action));
        if (action.sa_handler == SIG_DFL)
            printf("default\n");
        else
            printf("%d %#x %d\n", action.sa_sigaction == ignore_details, (unsigned)action.sa_flags,
                   sigismember(&action.sa_mask, SIGHUP));
    }
}

static void cramped_stack(void)
{
    const size_t size = sizeof(ucontext_t) > 2048 ? 5120 : 2048; /* the least that is accepted */
    char *guard = mmap(NULL, 2 * MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    OK(mprotect(guard, MiB, PROT_NONE));
    if (given("late"))
        work();
    skip_unless(!sigaltstack(&(stack_t){.ss_sp = guard + MiB, .ss_size = size}, NULL),
                "the kernel refuses so small a stack");
    if (!given("late"))
        work();
    raise(SIGTERM);
}

MAIN(CASE(to_the_default), CASE(to_a_handler), CASE(old_setters), CASE(shown), CASE(cramped_stack))
