/* Things that real hosts do around their allocations. */
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "shim/memtrack.h"
#include "tests/support/case.h"

enum {
    STACK_BYTES = 64 << 10,
    GUARD_BYTES = 64 << 10
};

static CUcontext context;

static void keep(void)
{
    OK(cuCtxSetCurrent(context));
    allocate(2 * MiB);
}

/* Takes the rare paths too: a failure, a bad free, a step and a report. */
static void work(void)
{
    CUdeviceptr address;

    context = use_device(0);
    OK(cuMemFree(allocate(6 * MiB)));
    EXPECT(cuMemAlloc(&address, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
    REQUIRE(cuMemFree(64) != CUDA_SUCCESS);
    for (int i = 0; i < 40; i++) {
        OK(cuMemFree(allocate(MiB)));
        memtrack_step();
    }
    memtrack_report();
    keep();
}

static void *on_thread(void *(*function)(void *))
{
    pthread_t thread;
    void *result;

    OK(pthread_create(&thread, NULL, function, NULL));
    OK(pthread_join(thread, &result));
    return result;
}

/* As gfortran -ffpe-trap does. Threads inherit it. */
static void floating_point_traps(void)
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    work();
}

static void floating_point_flags(void)
{
    OK(fesetround(FE_UPWARD));
    OK(feclearexcept(FE_ALL_EXCEPT));
    work();
    printf("%d %d\n", fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), fegetround() == FE_UPWARD);
}

static char *guarded_stack(void)
{
    char *start =
        mmap(NULL, STACK_BYTES + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(start != MAP_FAILED);
    OK(mprotect(start + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE));
    return start + GUARD_BYTES;
}

static void run_fiber(void (*function)(void))
{
    ucontext_t fiber, home;
    char *stack = guarded_stack();

    OK(getcontext(&fiber));
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    fiber.uc_link = &home;
    makecontext(&fiber, function, 0);
    OK(swapcontext(&home, &fiber));
    OK(mprotect(stack, STACK_BYTES, PROT_NONE));
}

static void churn(void)
{
    OK(cuMemFree(allocate(MiB)));
}

static void fibers(void)
{
    run_fiber(work);
    for (int i = 0; i < 100; i++) {
        run_fiber(churn);
        churn();
    }
}

static void work_in_handler(int number)
{
    (void)number;
    work(); /* NOLINT(bugprone-signal-handler): the signal is raised, not asynchronous */
}

static void alternate_stack(void)
{
    struct sigaction action = {.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK};

    OK(sigaltstack(&(stack_t){.ss_sp = guarded_stack(), .ss_size = STACK_BYTES}, NULL));
    OK(sigaction(SIGUSR1, &action, NULL));
    OK(raise(SIGUSR1));
}

static void *work_while_cancelled(void *unused)
{
    OK(pthread_cancel(pthread_self()));
    work();
    return unused;
}

/* The driver's calls are no cancellation points, so ours must not be. */
static void pending_cancellation(void)
{
    use_device(0);
    REQUIRE(on_thread(work_while_cancelled) != PTHREAD_CANCELED);
}

static pthread_key_t key;

/* Comes back in each round of destructors, so also after any of ours. */
static void work_in_last_round(void *value)
{
    uintptr_t round = (uintptr_t)value;

    if (round == 4)
        return work();
    churn();
    OK(pthread_setspecific(key, (void *)(round + 1)));
}

static void *leave_work_behind(void *unused)
{
    use_device(0);
    memtrack_scope_push("left open");
    OK(pthread_key_create(&key, work_in_last_round));
    OK(pthread_setspecific(key, (void *)1));
    return unused;
}

static void thread_destructors(void)
{
    on_thread(leave_work_behind);
}

static void daemon_habits(void)
{
    use_device(0);
    churn();
    OK(clearenv());
    OK(chdir("/"));
    for (int descriptor = 3; descriptor < 4096; descriptor++)
        close(descriptor);
    OK(setgid(getgid())); /* glibc signals every thread, ours too, and waits for each */
    work();
}

static void own_namespace(void)
{
    void *library = dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW);

    REQUIRE(library && dlsym(library, "cos") && !dlsym(library, "cuMemAlloc_v2"));
    work();
    OK(dlclose(library));
    churn();
}

static void hides_devices(void)
{
    OK(setenv("CUDA_VISIBLE_DEVICES", "", 1));
    EXPECT(cuInit(0), CUDA_ERROR_NO_DEVICE);
}

MAIN(CASE(floating_point_traps), CASE(floating_point_flags), CASE(fibers), CASE(alternate_stack),
     CASE(pending_cancellation), CASE(thread_destructors), CASE(daemon_habits), CASE(own_namespace),
     CASE(hides_devices))
