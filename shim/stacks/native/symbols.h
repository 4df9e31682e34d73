/* Function names from a binary's file. It is read, never mapped: a file that shrinks under a
 * mapping would kill the host with SIGBUS. */
#ifndef SHIM_STACKS_NATIVE_SYMBOLS_H
#define SHIM_STACKS_NATIVE_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>

struct symbol_query {
    uint64_t offset;
    uint32_t binary;
    uint32_t tag; /* the caller's own */
    /* The best symbol so far. These start as 0. */
    uint64_t name_position, rank;
};

typedef void symbol_found(uint32_t tag, const char *name, void *argument);

/* Calls `found` for each offset that lies inside a function, with its name as the linker spells it.
 * Each file's table is read once. It reorders the queries, and may change errno. */
void symbols_find(struct symbol_query *queries, size_t count, symbol_found *found, void *argument);

struct symbol_place {
    uint64_t offset, size; /* both 0 for one that is not there */
};

/* The other way round, for symbols that need not be exported. All the names contain `common`.
 * `places` starts as all zeros. */
void symbols_place(uint32_t binary, const char *common, const char *const *names, size_t count,
                   struct symbol_place *places);

#endif
