/* Hosts that end in every way, most of them after `work`. */
#include <link.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/time.h>

#include "tests/support/host.h"

static struct sigaction previous;

static void crash(void)
{
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void handle(int number, void (*handler)(int))
{
    OK(sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
                 &previous));
}

static void sent(void)
{
    work();
    kill(getpid(), number_given());
    say("survived\n");
}

static void restore_and_raise(int number)
{
    say("handled\n");
    signal(number, SIG_DFL);
    raise(number);
}

static void pass_on(int number)
{
    say(previous.sa_handler == SIG_DFL ? "nobody to call\n" : "calling\n");
    if (previous.sa_handler != SIG_DFL)
        previous.sa_handler(number);
    sigaction(number, &previous, NULL);
}

static void leave(int number)
{
    _exit(number);
}

static int descend(int depth)
{
    volatile char frame[512] = {(char)depth};

    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void overflow(void)
{
    OK(setrlimit(RLIMIT_STACK, &(struct rlimit){MiB, MiB}));
    exit(descend(0));
}

static int crash_in_loader(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    crash();
    return 0;
}

static void *crash_in_thread(void *unused)
{
    crash();
    return unused;
}

static void by(void)
{
    static char alternate[1 << 16];
    sigset_t all, none;

    sigfillset(&all);
    sigemptyset(&none);
    if (given("early_handler"))
        handle(SIGTERM, restore_and_raise);
    work();
    if (given("abort"))
        abort();
    if (given("_exit"))
        _exit(7);
    if (given("_Exit"))
        _Exit(7);
    if (given("quick_exit"))
        quick_exit(7);
    if (given("late_handler"))
        handle(SIGTERM, restore_and_raise);
    if (given("exiting_handler"))
        handle(SIGTERM, leave);
    if (given("chaining_handler"))
        handle(SIGSEGV, pass_on);
    if (given("crash") || given("chaining_handler"))
        crash();
    if (given("alternate_stack"))
        OK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL));
    if (given("overflow") || given("alternate_stack"))
        overflow();
    if (given("bad_pointer"))
        cuMemAlloc(as_pointer(8), MiB);
    if (given("loader_lock"))
        dl_iterate_phdr(crash_in_loader, NULL);
    if (given("four_crashes")) {
        for (int i = 0; i < 3; i++)
            start_thread(crash_in_thread);
        crash();
    }
    if (given("sigsuspend")) {
        sigprocmask(SIG_SETMASK, &all, NULL);
        raise(SIGTERM);
        sigsuspend(&none);
        say("survived\n");
    }
    if (given("SIGKILL")) {
        poll(NULL, 0, 600); /* for the trace to catch up */
        raise(SIGKILL);
    }
    raise(SIGTERM);
}

static void out_of_memory_then_abort(void)
{
    CUdeviceptr address;

    work();
    EXPECT(cuMemAlloc(&address, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
    abort();
}

static atomic_long rounds, ready;

static void *churn_for_ever(void *unused)
{
    CUdeviceptr address;

    use_device(0);
    ready++;
    for (;; rounds++) {
        if (!cuMemAlloc(&address, MiB))
            cuMemFree(address);
    }
    return unused;
}

/* The signal lands on a thread that spends its time in the wrappers. */
static void among_threads(void)
{
    pthread_t last;

    work();
    for (int i = 0; i < 3; i++)
        last = start_thread(churn_for_ever);
    while (ready < 3 || rounds < 3000)
        sched_yield();
    if (given("exit"))
        exit(7);
    if (given("exiting_handler"))
        handle(SIGTERM, leave);
    pthread_kill(last, SIGTERM); /* NOLINT(bugprone-bad-signal-to-kill-thread,cert-pos44-c) */
    for (;;)
        pause();
}

static void *exit_during_report(void *unused)
{
    while (!rounds)
        sched_yield();
    poll(NULL, 0, 300);
    exit(EXIT_SUCCESS);
    return unused;
}

static void crash_beside_exit(void)
{
    work();
    start_thread(exit_during_report);
    rounds = 1;
    crash();
}

/* Prints what a debugger, and so a core, has of the signal that ends the child. */
static void last_signal(void)
{
    siginfo_t last = {0};
    int status = 0;
    pid_t child = fork();

    if (!child) {
        OK(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        work();
        if (given("fault"))
            *(volatile char *)as_pointer(0x1234) = 1;
        sigqueue(getpid(), SIGTERM, (union sigval){.sival_int = 42});
        exit(EXIT_FAILURE);
    }
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        OK(ptrace(PTRACE_GETSIGINFO, child, NULL, &last));
        OK(ptrace(PTRACE_CONT, child, NULL, as_pointer((CUdeviceptr)WSTOPSIG(status))));
    }
    printf("%d %d %#lx\n", WTERMSIG(status), last.si_code,
           given("fault") ? (unsigned long)last.si_addr : (unsigned long)last.si_value.sival_int);
}

static void dispositions(void)
{
    signal(SIGHUP, SIG_IGN);
    handle(SIGINT, leave);
    work();
    for (int number = -1; number <= SIGRTMAX + 1; number++) {
        struct sigaction action = {0};
        int result = sigaction(number, NULL, &action);

        printf("%d %d %d %#x %d\n", result, action.sa_handler == SIG_DFL,
               action.sa_handler == SIG_IGN, (unsigned)action.sa_flags,
               sigismember(&action.sa_mask, SIGINT));
    }
    REQUIRE(signal(SIGTERM, leave) == SIG_DFL && signal(SIGTERM, SIG_DFL) == leave);
    REQUIRE(__sysv_signal(SIGTERM, SIG_IGN) == SIG_DFL);
    REQUIRE(signal(-1, SIG_DFL) == SIG_ERR && errno == EINVAL);
    raise(SIGHUP);
}

static void waits(void)
{
    sigset_t only;

    work();
    sigemptyset(&only);
    sigaddset(&only, SIGTERM);
    sigprocmask(SIG_BLOCK, &only, NULL);
    for (int i = 0; i < 50; i++) {
        struct signalfd_siginfo info;
        int descriptor = signalfd(-1, &only, 0);

        kill(getpid(), SIGTERM);
        churn(20);
        if (given("signalfd"))
            EXPECT(read(descriptor, &info, sizeof info), sizeof info);
        else
            EXPECT(sigwaitinfo(&only, NULL), SIGTERM);
        close(descriptor);
    }
}

static void as_init(void)
{
    pid_t child;

    enter_namespaces(CLONE_NEWPID);
    if ((child = fork())) {
        printf("%d\n", outcome_of(child));
        fflush(stdout);
        _exit(EXIT_SUCCESS);
    }
    EXPECT(getpid(), 1);
    work();
    raise(SIGTERM);
    raise(SIGSEGV);
    allocate(MiB);
    if (given("crash"))
        crash();
    if (given("abort"))
        abort();
}

MAIN(CASE(sent), CASE(by), CASE(out_of_memory_then_abort), CASE(among_threads),
     CASE(crash_beside_exit), CASE(last_signal), CASE(dispositions), CASE(waits), CASE(as_init))
