/* A library that is loaded apart from the program, and reaches the driver by every route. */
#include <signal.h>

#include "tests/support/case.h"

typedef __typeof__(cuMemAlloc) allocator;

static allocator *volatile in_data = cuMemAlloc;
static struct sigaction found;

__attribute__((constructor)) static void on_load(void)
{
    use_device(0);
    allocate(MiB);
}

void work(void)
{
    CUdeviceptr address;

    use_device(0);
    allocate(64 * MiB);
    OK(in_data(&address, 16 * MiB));
    OK(((allocator *)dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"))(&address, 8 * MiB));
    OK(((allocator *)driver_symbol("cuMemAlloc_v2"))(&address, 11 * MiB));
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    if (found.sa_handler == SIG_DFL) {
        signal(number, SIG_DFL);
        raise(number);
    } else {
        found.sa_sigaction(number, info, context);
    }
}

void pass_on_a_signal(void)
{
    OK(sigaction(SIGTERM, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO},
                 &found));
    raise(SIGTERM);
}
