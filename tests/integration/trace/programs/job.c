/* Jobs that are killed, or outgrow their trace. */
#include <glob.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/memtrack.h"
#include "tests/support/case.h"
#include "tracker/base/os.h"

enum {
    SITE_BITS = 12,
    PAIRS = 1000
};

static void be_killed(void)
{
    fflush(stdout);
    raise(SIGKILL);
}

static void fail_and_be_killed(void)
{
    EXPECT(cuMemAlloc(&(CUdeviceptr){0}, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
    be_killed();
}

/* It is 0 bytes long and has inode 0 until it is there. */
static struct stat trace_status(void)
{
    const char *folder = getenv("MEMTRACK_OUTPUT");
    struct stat status = {0};
    char pattern[4096];
    glob_t found;

    snprintf(pattern, sizeof pattern, "%s/*.mtrace", folder ? folder : "");
    if (!glob(pattern, 0, NULL, &found))
        stat(found.gl_pathv[0], &status);
    globfree(&found);
    return status;
}

/* Peaks at 60 MiB and keeps 20. */
static void work(void)
{
    CUdeviceptr big;

    use_device(0);
    for (int i = 0; i < PAIRS; i++)
        OK(cuMemFree(allocate(MiB)));
    big = allocate(40 * MiB);
    allocate(20 * MiB);
    OK(cuMemFree(big));
}

static void killed_later(void)
{
    work();
    sleep(2);
    be_killed();
}

static void killed_after_failure(void)
{
    work();
    usleep(200000); /* lets the naming of frames, which competes for a core, finish */
    allocate(2 * MiB);
    fail_and_be_killed();
}

static CUdeviceptr left(unsigned path, int depth, size_t bytes);
static CUdeviceptr right(unsigned path, int depth, size_t bytes);

/* Each path is another stack. The volatile keeps the calls from becoming jumps. */
#define BRANCH(name, mark)                                                                    \
    __attribute__((noinline)) static CUdeviceptr name(unsigned path, int depth, size_t bytes) \
    {                                                                                         \
        volatile CUdeviceptr address = mark;                                                  \
        address =                                                                             \
            depth ? (path & 1 ? right : left)(path >> 1, depth - 1, bytes) : allocate(bytes); \
        return address;                                                                       \
    }
BRANCH(left, 1)
BRANCH(right, 2)

/* Site N, from 1, takes N KiB; then the odd ones are freed. Prints the trace's greatest size. */
static void many_sites(void)
{
    static CUdeviceptr blocks[1 << SITE_BITS];
    off_t largest = 0;

    use_device(0);
    for (unsigned i = 0; i < COUNT(blocks); i++) {
        off_t size = trace_status().st_size;

        largest = size > largest ? size : largest;
        blocks[i] = left(i, SITE_BITS, (i + 1) * (size_t)1024);
    }
    for (unsigned i = 0; i < COUNT(blocks); i += 2)
        OK(cuMemFree(blocks[i]));
    fprintf(stderr, "largest: %jd\n", (intmax_t)largest);
}

static void await_new_trace(void)
{
    struct stat old = trace_status(), now;

    do {
        usleep(20000);
        now = trace_status();
    } while (now.st_ino == old.st_ino && now.st_mtim.tv_sec == old.st_mtim.tv_sec);
}

/* The first new file may have been begun before the last block was made; the second was not. */
static void summary_killed_later(void)
{
    many_sites();
    sleep(1);
    allocate(2 * MiB);
    await_new_trace();
    await_new_trace();
    be_killed();
}

/* Sizes that never repeat fill a trace quickly, and one site keeps its summary small. */
static void long_run(void)
{
    use_device(0);
    for (size_t i = 0; i < 40000; i++)
        OK(cuMemFree(allocate(MiB + i)));
    work();
}

static void summary_killed_after_failure(void)
{
    long_run();
    usleep(200000);
    allocate(2 * MiB);
    fail_and_be_killed();
}

/* The argument is the greatest size of a file. */
static void limited(void)
{
    rlim_t bytes = strtoul(case_argument, NULL, 10);

    OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}));
    long_run();
    printf("done\n");
}

static void many_devices(void)
{
    for (int index = 0; index < 200; index++)
        memtrack_alloc("npu", index, as_pointer((index + UINT64_C(1)) << 40),
                       (index + 1) * MiB << 10);
    long_run();
    usleep(300000);
}

/* The names of its devices alone take more than 64 KiB. */
static void long_names(void)
{
    for (int index = 0; index < 200; index++) {
        char backend[512];

        snprintf(backend, sizeof backend, "npu%d-%0400d", index, 0);
        memtrack_alloc(backend, 0, as_pointer(MiB), MiB);
    }
    work();
}

/* Prints when each allocation was made, about one a millisecond, and last when it is killed. The
 * argument is how many there are. */
static void paced(void)
{
    use_device(0);
    for (long left_to_do = strtol(case_argument, NULL, 10); left_to_do > 0; left_to_do--) {
        allocate(MiB);
        printf("%" PRIu64 "\n", clock_now());
        usleep(1000);
    }
    printf("%" PRIu64 "\n", clock_now());
    be_killed();
}

MAIN(CASE(killed_later), CASE(killed_after_failure), CASE(many_sites), CASE(summary_killed_later),
     CASE(long_run), CASE(summary_killed_after_failure), CASE(limited), CASE(many_devices),
     CASE(long_names), CASE(paced))
