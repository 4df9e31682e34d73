/* Threads and child processes. What differs from run to run is printed on standard error. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/case.h"

#define MAX_THREADS 8

static CUcontext context;
static pthread_t threads[MAX_THREADS];
static atomic_long pairs_left, pairs_done, errno_changes;

/* Sizes vary, so that a free charged to the wrong block shows in the totals. Keeps 1 MiB. */
static void *churn(void *unused)
{
    OK(cuCtxSetCurrent(context));
    for (long left; (left = atomic_fetch_sub(&pairs_left, 1)) > 0; pairs_done++) {
        errno = EDOM;
        OK(cuMemFree(allocate((1 + left % 16) * 4096)));
        if (errno != EDOM)
            errno_changes++;
    }
    allocate(MiB);
    return unused;
}

static void start_churning(int count, long pairs)
{
    context = use_device(0);
    pairs_left = pairs;
    for (int i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, churn, NULL));
}

static void finish_churning(int count)
{
    for (int i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
    fprintf(stderr, "pairs: %ld\nerrno changes: %ld\n", pairs_done, errno_changes);
}

/* The argument is how many blocks to allocate and free. */
static void flood(void)
{
    start_churning(MAX_THREADS, strtol(case_argument, NULL, 10));
    finish_churning(MAX_THREADS);
}

static void *take_address(void *address)
{
    OK(cuCtxSetCurrent(context));
    EXPECT(allocate(3 * MiB), *(uint64_t *)address);
    return NULL;
}

static void stall_until_taken(uint64_t address, void *unused)
{
    (void)unused;
    OK(pthread_create(&threads[0], NULL, take_address, &address));
    OK(pthread_join(threads[0], NULL));
    printf("taken\n");
}

static void stalled_free(void)
{
    context = use_device(0);
    CUdeviceptr first = allocate(8 * MiB);
    SIM(sim_on_free)(stall_until_taken, NULL);
    OK(cuMemFree(first));
    SIM(sim_on_free)(NULL, NULL);
    step("reused");
    OK(cuMemFree(first));
}

static int wait_for(pid_t child)
{
    int status = 0;
    REQUIRE(child > 0);
    EXPECT(waitpid(child, &status, 0), child);
    return status;
}

enum ending {
    BY_EXIT,
    BY_RAW_EXIT,
    BY_SIGNAL,
    BY_EXEC,
    ENDINGS
};

static void end_child(enum ending ending)
{
    if (ending == BY_EXIT)
        exit(EXIT_SUCCESS);
    if (ending == BY_RAW_EXIT)
        _exit(EXIT_SUCCESS);
    if (ending == BY_SIGNAL)
        raise(SIGTERM);
    if (ending == BY_EXEC)
        execlp("true", "true", NULL);
    _exit(EXIT_FAILURE);
}

static void fork_while_allocating(void)
{
    start_churning(4, INT64_MAX);
    while (pairs_done == 0)
        sched_yield();
    for (int i = 0; i < 200; i++) {
        enum ending ending = i % ENDINGS;
        pid_t child = fork();
        if (child == 0)
            end_child(ending);
        EXPECT(wait_for(child), ending == BY_SIGNAL ? SIGTERM : 0);
    }
    pairs_left = 0;
    finish_churning(4);
}

static void fork_before_init(void)
{
    pid_t child = fork();

    if (child == 0) {
        start_churning(1, strtol(case_argument, NULL, 10));
        finish_churning(1);
        _exit(EXIT_SUCCESS);
    }
    OK(wait_for(child));
    fprintf(stderr, "child: %d\n", child);
}

/* The child shares the parent's memory and runs no fork handler. */
static void vfork_and_exit(void)
{
    use_device(0);
    allocate(2 * MiB);
    pid_t child = vfork();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    OK(wait_for(child));
    allocate(3 * MiB);
}

/* The argument is how many MiB this rank holds. */
static void rank(void)
{
    use_device(0);
    allocate(strtoul(case_argument, NULL, 10) * MiB);
    OK(system("true | cat"));
}

MAIN(CASE(flood), CASE(stalled_free), CASE(fork_while_allocating), CASE(fork_before_init),
     CASE(vfork_and_exit), CASE(rank))
