#include "tools/snapshot/allowance.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SPARE_MEBIBYTES = 256,
    SPARE_STEPS = 1 << 20
};

void refuse(struct allowance *allowance, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(allowance->refusal, sizeof allowance->refusal, format, arguments);
    va_end(arguments);
    longjmp(allowance->refused, 1);
}

void refuse_for_memory(struct allowance *allowance)
{
    refuse(allowance, "out of memory: it is too large to read under this process's memory limit");
}

static void take(struct allowance *allowance, uint64_t bytes)
{
    allowance->bytes += bytes;
    if (allowance->bytes > allowance->file_bytes + ((uint64_t)SPARE_MEBIBYTES << 20))
        refuse(allowance, "past the limit on memory, which is the file's size plus %d MiB",
               SPARE_MEBIBYTES);
}

void allowance_spend(struct allowance *allowance, uint64_t steps)
{
    allowance->steps += steps;
    if (allowance->steps > allowance->file_bytes + SPARE_STEPS)
        refuse(allowance, "past the limit on size: it expands to more entries than it has bytes");
}

uint32_t allowance_intern(struct allowance *allowance, struct intern *intern, const void *data,
                          size_t length)
{
    size_t before = intern->bytes;
    uint32_t id = intern_add(intern, data, length, SIZE_MAX);

    if (!id || id >> INDEX_BITS)
        refuse_for_memory(allowance);
    if (intern->bytes != before)
        take(allowance, intern->bytes - before);
    return id;
}

void allowance_put(struct allowance *allowance, struct table *table, uint64_t key, uint32_t value)
{
    size_t before = table->capacity;

    if (!table_put(table, key, 0, value))
        refuse_for_memory(allowance);
    if (table->capacity != before)
        take(allowance, (table->capacity - before) * sizeof *table->slots);
}

void *allowance_grow(struct allowance *allowance, void *items, size_t *capacity, size_t needed,
                     size_t size)
{
    size_t wanted = needed + needed / 8 + 64;

    if (wanted >> INDEX_BITS && size > 1)
        refuse(allowance, "past the limit on size, which is about 200 million objects");
    take(allowance, (wanted - *capacity) * size);
    if (!(items = reallocarray(items, wanted, size)))
        refuse_for_memory(allowance);
    *capacity = wanted;
    return items;
}
