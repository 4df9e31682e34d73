/* A host for another malloc or a sanitizer: threads, a fork, and perhaps a mistake to be found. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/case.h"

#ifdef OWN_DEFAULTS
const char *__asan_default_options(void)
{
    return "detect_leaks=1";
}
#endif

static void *churn(void *context)
{
    OK(cuCtxSetCurrent(context));
    for (size_t size = 1; size <= 500; size++) {
        void *volatile block = malloc(size * 100);

        OK(cuMemFree(allocate(size)));
        free(block);
    }
    return NULL;
}

static void healthy(void)
{
    CUcontext context = use_device(0);
    pthread_t threads[4];
    pid_t child;
    int status;

    allocate(6 * MiB);
    for (size_t i = 0; i < COUNT(threads); i++)
        OK(pthread_create(&threads[i], NULL, churn, context));
    if (!(child = fork()))
        _exit(7);
    EXPECT(waitpid(child, &status, 0), child);
    for (size_t i = 0; i < COUNT(threads); i++)
        OK(pthread_join(threads[i], NULL));
    printf("status %d\n", WEXITSTATUS(status));
    fflush(stdout);
}

static void overflow(void)
{
    char *volatile block = malloc(8);

    healthy();
    ((volatile char *)block)[8] = 0;
    free(block);
}

static void wild_pointer(void)
{
    volatile char *volatile nowhere = (char *)8;

    healthy();
    *nowhere = 0;
}

static void leak(void)
{
    healthy();
    for (int i = 0; i < 100; i++)
        REQUIRE(strdup("lost")); /* NOLINT(clang-analyzer-unix.Malloc) */
}

MAIN(CASE(healthy), CASE(leak), CASE(overflow), CASE(wild_pointer))
