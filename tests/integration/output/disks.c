/* Hosts that need the disk that holds their trace, and hosts that lose the right to it. Their own
 * files go in `disk`. */
#include <poll.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "shim/memtrack.h"
#include "tests/support/host.h"

enum {
    KiB = 1024,
    NOBODY = 65534
};

/* Sizes that follow no pattern take some 7 bytes of trace for each pair. */
static void trace_pairs(long pairs)
{
    for (unsigned seed = 1; pairs--;)
        OK(cuMemFree(allocate(1 + (size_t)rand_r(&seed) % MiB)));
}

/* A failed allocation waits for the trace to be written. */
static void let_trace_catch_up(void)
{
    EXPECT(cuMemAlloc(&(CUdeviceptr){0}, MORE_THAN_ANY_DEVICE), CUDA_ERROR_OUT_OF_MEMORY);
    poll(NULL, 0, 300);
}

static bool save(const char *name, size_t kibibytes)
{
    static const char block[KiB];
    int descriptor = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);

    while (kibibytes && write(descriptor, block, KiB) == KiB)
        kibibytes--;
    return !close(descriptor) && !kibibytes;
}

static size_t free_kibibytes(void)
{
    struct statvfs status;

    OK(statvfs("disk", &status));
    return status.f_bavail * status.f_frsize / KiB;
}

static void checkpoint(void)
{
    work();
    trace_pairs(120000);
    poll(NULL, 0, 300);
    REQUIRE(save("disk/checkpoint", 600));
}

static void ranks(void)
{
    int status;

    for (int rank = 0; rank < number_given(); rank++) {
        if (!fork()) {
            work();
            trace_pairs(16000);
            return;
        }
    }
    while (wait(&status) > 0)
        OK(status);
    REQUIRE(save("disk/checkpoint", 600));
}

/* On 16 MiB. The job is idle while it waits, so no write of the trace shows that the disk is full.
 */
static void tight_later(void)
{
    work();
    trace_pairs(120000);
    while (free_kibibytes() > 16 * KiB - 512)
        poll(NULL, 0, 10);
    save("disk/filler", free_kibibytes()); /* no more, or it takes what is given back meanwhile */
    while (free_kibibytes() < 500)
        poll(NULL, 0, 10);
    REQUIRE(save("disk/checkpoint", 400));
}

static void full_at_exit(void)
{
    work();
    let_trace_catch_up();
    REQUIRE(!save("disk/filler", SIZE_MAX));
    trace_pairs(5000);
    save("disk/filler", SIZE_MAX);
}

/* On a disk of 40 inodes. */
static void many_files(void)
{
    char name[32];

    for (int i = 0; i < 38; i++) {
        if (i == number_given()) {
            work();
            memtrack_report();
        }
        snprintf(name, sizeof name, "disk/%d", i);
        REQUIRE(save(name, 0));
    }
    trace_pairs(120000);
}

static void long_run(void)
{
    work();
    trace_pairs(120000);
}

static void confined(void)
{
    OK(mkdir("jail", 0755));
    work();
    if (given("chroot"))
        skip_unless(!chroot("jail") && !chdir("/"), "needs root");
    else
        skip_unless(!setgid(NOBODY) && !setuid(NOBODY), "needs root");
    trace_pairs(20000);
    allocate(100 * MiB);
}

MAIN(CASE(checkpoint), CASE(ranks), CASE(tight_later), CASE(full_at_exit), CASE(many_files),
     CASE(long_run), CASE(confined))
