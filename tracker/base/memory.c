#include "tracker/base/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALLEST_VECTOR = 4096,
    SPARES = 24
};

static _Atomic bool ran_short;

/* Untouched, and so free, until the kernel has nothing to give. */
static char spares[SPARES][SPARE_BYTES];
static _Atomic bool spare_is_taken[SPARES];

static void *map(size_t bytes, int flags)
{
    int saved = errno;
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

    if (memory != MAP_FAILED)
        return memory;
    if (bytes)
        ran_short = true;
    errno = saved;
    return NULL;
}

bool memory_ran_short(void)
{
    return ran_short;
}

void *memory_get_spare(void)
{
    for (size_t i = 0; i < SPARES; i++) {
        if (!atomic_exchange(&spare_is_taken[i], true))
            return memset(spares[i], 0, SPARE_BYTES);
    }
    return NULL;
}

void *memory_get(size_t bytes)
{
    return map(bytes, 0);
}

void *memory_get_prefaulted(size_t bytes)
{
    return map(bytes, MAP_POPULATE);
}

void memory_put(void *memory, size_t bytes)
{
    uintptr_t offset = (uintptr_t)memory - (uintptr_t)spares;

    if (offset < sizeof spares)
        spare_is_taken[offset / SPARE_BYTES] = false;
    else if (memory)
        munmap(memory, bytes);
}

bool vector_grow(void *items, size_t *bytes, size_t needed)
{
    size_t size = *bytes ? *bytes : SMALLEST_VECTOR;
    void *old, *grown;

    while (size && size < needed)
        size *= 2;
    grown = memory_get(size);
    if (!grown)
        return false;
    /* Not mremap: ThreadSanitizer does not see it, and would report races on reused addresses. */
    memcpy(&old, items, sizeof old);
    if (old)
        memcpy(grown, old, *bytes);
    memory_put(old, *bytes);
    memcpy(items, &grown, sizeof grown);
    *bytes = size;
    return true;
}
