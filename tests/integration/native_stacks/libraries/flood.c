/* A plug-in whose constructor makes more events than the smallest ring holds. */
#include "tests/support/stacks.h"

static void flood(int unused)
{
    (void)unused;
    for (int i = 0; i < 1500; i++)
        OK(cuMemFree(allocate(MiB)));
}

/* The signal frame asks for libunwind while this thread holds the loader's lock. */
__attribute__((constructor)) static void on_load(void)
{
    OK(sigaction(SIGUSR2, &(struct sigaction){.sa_handler = flood}, NULL));
    OK(raise(SIGUSR2));
}
