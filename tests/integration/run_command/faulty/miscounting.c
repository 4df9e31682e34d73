/* Stands in for libmemtrack.so. It reads the simulator's books, and errs as MISCOUNT says. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define MEMTRACK_IMPLEMENTATION
#include "shim/memtrack.h"
#include "tools/simulator/sim.h"

static int read_stats(const char *backend, int device, struct memtrack_stats *stats)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    const char *fault = getenv("MISCOUNT");
    struct sim_books books;
    const struct sim_level *level = &books.devices[device].reserved;

    (void)backend;
    ((__typeof__(sim_read_books) *)dlsym(driver, "sim_read_books"))(&books);
    if (!fault || !strcmp(fault, "blind"))
        return -1;
    if (!strcmp(fault, "crashes"))
        raise(SIGSEGV);
    stats->reserved = !strcmp(fault, "keeps") ? level->peak : level->current - !!level->current;
    return 0;
}

const struct memtrack_api memtrack_api_table = {.size = sizeof memtrack_api_table,
                                                .stats = read_stats};
