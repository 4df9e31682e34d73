/* `paths malloc|device warm|cold PAIRS` allocates and frees from 1,024 stacks of 32 frames, in
 * random order, and prints the nanoseconds of a pair: the mean when warm, the median when cold. It
 * ends by keeping a block from each stack, whose size tells which. */
#include <time.h>

#include "tests/support/stacks.h"

enum {
    PATHS = 1024,
    UNIT = 16,
    CACHE_LINE = 64
};

static bool on_host_heap, is_cold, keeps;
static size_t bytes, samples;
static double *times;
static void *volatile block;
static volatile char ballast[2 * MiB];

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static FRAME void leaf(unsigned path)
{
    CUdeviceptr address;
    double start = 0;

    (void)path;
    if (is_cold) {
        for (size_t at = 0; at < sizeof ballast; at += CACHE_LINE)
            ballast[at]++;
        start = now();
    }
    if (on_host_heap) {
        block = malloc(bytes);
        if (!keeps)
            free(block);
    } else {
        cuMemAlloc(&address, bytes);
        if (!keeps)
            cuMemFree(address);
    }
    if (is_cold)
        times[samples++] = now() - start;
}

#define STEP(name, words, call)           \
    static FRAME void name(unsigned path) \
    {                                     \
        volatile size_t locals[words];    \
                                          \
        locals[0] = path;                 \
        call((unsigned)locals[0]);        \
    }
/* Two frames, the second chosen by one bit of the path. Both choices take the same room, so the
 * stack pointer gives nothing away. */
#define FORK(bit, next)                                                       \
    STEP(zero_##bit, 1 + (bit), next)                                         \
    STEP(one_##bit, 1 + (bit), next)                                          \
    static void (*const choices_##bit[])(unsigned) = {zero_##bit, one_##bit}; \
    STEP(fork_##bit, 2, choices_##bit[path >> (bit)&1])

STEP(inner_0, 2, leaf)
STEP(inner_1, 8, inner_0)
STEP(inner_2, 4, inner_1)
FORK(0, inner_2)
FORK(1, fork_0)
FORK(2, fork_1)
FORK(3, fork_2)
FORK(4, fork_3)
FORK(5, fork_4)
FORK(6, fork_5)
FORK(7, fork_6)
FORK(8, fork_7)
FORK(9, fork_8)
STEP(outer_0, 6, fork_9)
STEP(outer_1, 2, outer_0)
STEP(outer_2, 12, outer_1)

static FRAME void visit(size_t count, bool in_order)
{
    static uint64_t random = 1;

    for (size_t i = 0; i < count; i++) {
        unsigned path;

        random = random * 6364136223846793005U + 1442695040888963407U;
        path = (unsigned)(in_order ? i : random >> 40) % PATHS;
        bytes = keeps ? (path + 1) * UNIT : UNIT;
        outer_2(path);
    }
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
    enum {
        WARMING,
        TIMED,
        KEEPING,
        PHASES
    };
    double took[PHASES];
    size_t pairs;

    REQUIRE(argc == 4 && (pairs = strtoul(argv[3], NULL, 10)));
    REQUIRE(times = calloc(pairs, sizeof *times));
    on_host_heap = !strcmp(argv[1], "malloc");
    /* One call, so that each phase has the same stacks. */
    for (volatile int phase = 0; phase < PHASES; phase++) {
        size_t counts[] = {[WARMING] = 4 * PATHS, [TIMED] = pairs, [KEEPING] = PATHS};
        double start = now();

        is_cold = phase == TIMED && !strcmp(argv[2], "cold");
        keeps = phase == KEEPING;
        visit(counts[phase], phase != TIMED);
        took[phase] = now() - start;
    }
    qsort(times, samples, sizeof *times, compare);
    printf("ns %f\n", samples ? times[samples / 2] : took[TIMED] / (double)pairs);
    return 0;
}
