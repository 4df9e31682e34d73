/* api CASE [NAME...]: uses memtrack.h, and is built both as C and as C++. */
#include <cuda.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/memtrack.h"

#define MiB ((size_t)1 << 20)

static CUcontext context;
static char **names;

static void check(int status)
{
    if (status)
        exit(EXIT_FAILURE);
}

static CUdeviceptr allocate(size_t mebibytes)
{
    CUdeviceptr address = 0;

    check(cuCtxSetCurrent(context));
    check(cuMemAlloc(&address, mebibytes * MiB));
    return address;
}

static void print_stats(const char *backend, int device)
{
    struct memtrack_stats stats;

    if (memtrack_stats(backend, device, &stats) != 0)
        puts("none");
    else
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", stats.reserved,
               stats.reserved_peak, stats.allocated, stats.allocated_peak);
}

static void *work(void *unused)
{
    allocate(8);
    memtrack_scope_push("worker");
    allocate(16);
    memtrack_scope_pop();
    memtrack_scope_pop(); /* must not end the main thread's */
    return unused;
}

static void scopes(void)
{
    char name[] = "outer";
    pthread_t thread;

    memtrack_scope_pop();
    memtrack_scope_push(name);
    name[0] = 'X';
    allocate(2);
    memtrack_scope_push("inner");
    allocate(4);
    check(pthread_create(&thread, NULL, work, NULL));
    check(pthread_join(thread, NULL));
    memtrack_scope_pop();
    CUdeviceptr passing = allocate(64);
    memtrack_scope_pop();
    memtrack_scope_pop();
    allocate(1);
    memtrack_scope_push("never popped");
    allocate(32);
    check(cuMemFree(passing));
}

static void steps(void)
{
    for (int i = 0; i < 7; i++) {
        check(cuMemFree(allocate(1)));
        memtrack_step();
    }
}

static void stats(void)
{
    CUdeviceptr large = allocate(40);

    allocate(20);
    print_stats("cuda", 0);
    check(cuMemFree(large));
    print_stats("cuda", 0);
    memtrack_reset_peak("cuda", 0);
    print_stats("cuda", 0);
    check(cuMemFree(allocate(4)));
    print_stats("cuda", 0);
    print_stats("cuda", 99);
    print_stats("cuda", -1);
    print_stats("no such backend", 0);
}

static void report(void)
{
    allocate(2);
    memtrack_report();
    if (memtrack_active())
        check(system("cp -r output early"));
    allocate(4);
}

static void own_backend(void)
{
    const char *arena = (const char *)0x10000000;

    memtrack_alloc("npu", 3, arena, 8 * MiB);
    memtrack_alloc("npu", 3, arena + 8 * MiB, 2 * MiB);
    memtrack_free("npu", 3, arena);
    print_stats("npu", 3);
}

static void tensors(void)
{
    const char *block = (const char *)allocate(64);

    memtrack_alloc("cuda", 0, block, 8 * MiB);
    memtrack_alloc("cuda", 0, block + 8 * MiB, 2 * MiB);
    memtrack_free("cuda", 0, block);
    allocate(1);
    print_stats("cuda", 0);
}

static void named(void)
{
    for (char **name = names; *name; name++) {
        memtrack_scope_push(*name);
        allocate(2);
        memtrack_scope_pop();
        memtrack_alloc(*name, 0, (const void *)0x10000000, MiB);
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"scopes", scopes},          {"steps", steps},     {"stats", stats},
                 {"report", report},          {"tensors", tensors}, {"named", named},
                 {"own-backend", own_backend}};

    check(count < 2);
    names = words + 2;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (!strcmp(cases[i].name, words[1])) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
