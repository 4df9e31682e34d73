/* Something to debug: it allocates, starts a thread and a child, and crashes. */
#include <pthread.h>
#include <signal.h>

#include "tests/support/case.h"

__attribute__((noinline)) int twice(int number)
{
    printf("%d\n", number);
    return 2 * number;
}

static void *idle(void *unused)
{
    return unused;
}

int main(void)
{
    pthread_t thread;

    use_device(0);
    allocate(6 * MiB);
    OK(pthread_create(&thread, NULL, idle, NULL));
    OK(pthread_join(thread, NULL));
    OK(system("true")); /* NOLINT(cert-env33-c) */
    twice(21);
    return raise(SIGSEGV);
}
