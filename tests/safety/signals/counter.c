/* `counter WAY` prints its pid, and then each signal that it gets, with its value if it has one. It
 * ends at SIGVTALRM. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

static void tell(int number, int value)
{
    if (number == SIGVTALRM)
        _exit(0);
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it only interrupts sigsuspend */
    dprintf(STDOUT_FILENO, value ? "%d=%d\n" : "%d\n", number, value);
}

static void on_number(int number)
{
    tell(number, 0);
}

static void on_details(int number, siginfo_t *info, void *context)
{
    (void)context;
    tell(number, info->si_code == SI_QUEUE ? info->si_value.sival_int : 0);
}

int main(int argc, char **argv)
{
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGRTMIN, SIGVTALRM};
    struct sigaction action = {.sa_sigaction = on_details, .sa_flags = SA_SIGINFO};
    const char *way = argv[argc - 1];
    struct signalfd_siginfo details;
    sigset_t all, none;
    int number, descriptor;

    sigemptyset(&all);
    sigemptyset(&none);
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigaddset(&all, numbers[i]);
        if (!strcmp(way, "sigaction"))
            sigaction(numbers[i], &action, NULL);
        if (!strcmp(way, "signal"))
            signal(numbers[i], on_number);
    }
    sigprocmask(SIG_BLOCK, &all, NULL);
    descriptor = signalfd(-1, &all, 0);
    dprintf(STDOUT_FILENO, "pid %d\n", getpid());
    for (;;) {
        if (!strcmp(way, "sigwait"))
            tell(sigwait(&all, &number) ? 0 : number, 0);
        else if (!strcmp(way, "sigwaitinfo"))
            tell(sigwaitinfo(&all, NULL), 0);
        else if (!strcmp(way, "sigtimedwait"))
            tell(sigtimedwait(&all, NULL, &(struct timespec){.tv_sec = 600}), 0);
        else if (!strcmp(way, "signalfd"))
            tell(read(descriptor, &details, sizeof details) > 0 ? (int)details.ssi_signo : 0, 0);
        else
            sigsuspend(&none);
    }
}
