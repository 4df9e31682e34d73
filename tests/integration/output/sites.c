/* `sites KIND COUNT DEPTH END` keeps a block or a tensor from each of COUNT stacks. Number N has
 * 512 * (1 + N % 4096) bytes. It runs in a child, and prints the child's status and most KiB. */
#include "shim/memtrack.h"
#include "tests/support/host.h"

enum {
    BYTES = 512,
    SIZES = 4096,
    STACK_BITS = 22
};

static CUdeviceptr segment;
static volatile unsigned turns;

static void keep(size_t number)
{
    size_t bytes = BYTES * (1 + number % SIZES);

    if (!segment) {
        allocate(bytes);
        return;
    }
    memtrack_alloc("cuda", 0, as_pointer(segment), bytes);
    segment += bytes;
}

/* Each bit of the number picks one of two calls. */
__attribute__((noinline)) static void descend(size_t number, int depth)
{
    if (depth <= 0) {
        keep(number);
        turns += 3;
    } else if (depth <= STACK_BITS && number >> (depth - 1) & 1) {
        __asm__ volatile("nop");
        descend(number, depth - 1);
        turns += 1;
    } else {
        descend(number, depth - 1);
        turns += 2;
    }
}

int main(int argc, char **argv)
{
    struct rusage usage;
    int status;

    REQUIRE(argc == 5);
    if (!fork()) {
        size_t count = strtoul(argv[2], NULL, 10);
        int depth = (int)strtol(argv[3], NULL, 10);

        use_device(0);
        if (!strcmp(argv[1], "tensors"))
            segment = allocate(count * BYTES * SIZES);
        for (size_t i = 0; i < count; i++)
            descend(i, depth);
        return !strcmp(argv[4], "signal") && raise(SIGTERM);
    }
    REQUIRE(wait3(&status, 0, &usage) > 0);
    printf("%d %ld\n", status, usage.ru_maxrss);
    return 0;
}
