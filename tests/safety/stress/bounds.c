/* `bounds CASE COUNT` does too much of one thing. The case runs in a child, so that the most memory
 * that it ever held, which is printed in KiB, includes its last report. */
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/memtrack.h"
#include "tests/support/case.h"

enum {
    BYTES = 512,
    KEEP_ONE_IN = 100,
    STACK_BITS = 20,
    DEEP_STACK = 100,
    STACKS_PER_UNLOAD = 100,
    THREADS_AT_ONCE = 8
};

static CUcontext context;
static size_t count;

static void allocate_and_mostly_free(size_t number)
{
    CUdeviceptr address = allocate(BYTES);

    if (number % KEEP_ONE_IN)
        OK(cuMemFree(address));
}

/* No address comes back, and every step sets a new peak. */
static void events(void)
{
    enum {
        PER_STEP = 100
    };

    for (size_t step = 1; step <= count / PER_STEP; step++) {
        OK(cuMemFree(allocate(step)));
        for (size_t i = 1; i < PER_STEP / 2; i++) {
            void *address = as_pointer((step * PER_STEP + i) << 24);

            memtrack_alloc("own", 0, address, step);
            memtrack_free("own", 0, address);
        }
        memtrack_step();
    }
}

static void blocks(void)
{
    for (size_t i = 0; i < count; i++)
        allocate(BYTES);
}

/* They go after the peak, so each is also remembered as a part of it. */
static void tensors(void)
{
    CUdeviceptr segment = allocate(count * BYTES);

    for (size_t i = 0; i < count; i++)
        memtrack_alloc("cuda", 0, as_pointer(segment + i * BYTES), BYTES);
    for (size_t i = 0; i < count; i++) {
        if (i % KEEP_ONE_IN)
            memtrack_free("cuda", 0, as_pointer(segment + i * BYTES));
    }
}

/* Each bit of the number picks one of two calls. The different sums keep the two apart. */
static volatile unsigned turns;
static void descend(size_t number, int depth);

__attribute__((noinline)) static void turn_left(size_t number, int depth)
{
    descend(number, depth);
    turns += 1;
}

__attribute__((noinline)) static void turn_right(size_t number, int depth)
{
    descend(number, depth);
    turns += 2;
}

__attribute__((always_inline)) static inline void descend(size_t number, int depth)
{
    if (!depth)
        allocate_and_mostly_free(number);
    else if (depth <= STACK_BITS && number >> (depth - 1) & 1)
        turn_left(number, depth - 1);
    else
        turn_right(number, depth - 1);
}

static void stacks(void)
{
    for (size_t i = 0; i < count; i++)
        descend(i, STACK_BITS);
}

static void deep_stacks(void)
{
    for (size_t i = 0; i < count; i++)
        descend(i, DEEP_STACK);
}

/* Each dlclose makes the library describe the same few stacks afresh. */
static void unloads(void)
{
    for (size_t i = 0; i < count; i++) {
        if (i % STACKS_PER_UNLOAD == 0)
            OK(dlclose(dlopen(NULL, RTLD_NOW)));
        descend(i % STACKS_PER_UNLOAD, STACK_BITS);
    }
}

static void *live_briefly(void *number)
{
    OK(cuCtxSetCurrent(context));
    memtrack_scope_push("never popped");
    allocate_and_mostly_free((uintptr_t)number);
    return NULL;
}

static void threads(void)
{
    pthread_t batch[THREADS_AT_ONCE];

    for (size_t first = 0; first < count; first += THREADS_AT_ONCE) {
        for (size_t i = 0; i < THREADS_AT_ONCE; i++)
            OK(pthread_create(&batch[i], NULL, live_briefly, as_pointer(first + i)));
        for (size_t i = 0; i < THREADS_AT_ONCE; i++)
            OK(pthread_join(batch[i], NULL));
    }
}

static void allocate_in_new_scope(size_t number)
{
    char name[256];

    snprintf(name, sizeof name, "%0*zu", (int)sizeof name - 1, number);
    memtrack_scope_push(name);
    allocate_and_mostly_free(number);
}

static void pushes(void)
{
    for (size_t i = 0; i < count; i++)
        allocate_in_new_scope(i);
}

static void pops(void)
{
    for (size_t i = 0; i < count; i++) {
        allocate_in_new_scope(i);
        memtrack_scope_pop();
        memtrack_scope_pop();
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(events), CASE(blocks),      CASE(tensors),
                                             CASE(stacks), CASE(deep_stacks), CASE(threads),
                                             CASE(pushes), CASE(pops),        CASE(unloads)};
    struct rusage usage;
    int status;

    REQUIRE(argc == 3);
    count = strtoull(argv[2], NULL, 10);
    if (fork() == 0) {
        context = use_device(0);
        return run_case(cases, COUNT(cases), argc, argv);
    }
    REQUIRE(wait3(&status, 0, &usage) > 0);
    OK(status);
    printf("%ld\n", usage.ru_maxrss);
    return 0;
}
