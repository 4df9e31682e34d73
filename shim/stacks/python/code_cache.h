/* Remembers each code object's fingerprint until the object is freed. */
#ifndef SHIM_STACKS_PYTHON_CODE_CACHE_H
#define SHIM_STACKS_PYTHON_CODE_CACHE_H

#include "shim/stacks/python/interpreter.h"

enum {
    CACHED_CODES = 4096,
    OBJECT_ALIGNMENT = 16
};

/* Threads write these with no lock. `seal` is the fingerprint xor the key, so that the halves of
 * two different entries match no key. */
struct cached_code {
    _Atomic uint64_t fingerprint, seal;
};
extern __attribute__((visibility("hidden"))) struct cached_code code_cache[CACHED_CODES];

/* Whether every freed code object is being forgotten; only then may entries be used. */
bool code_cache_is_current(const struct interpreter *python);

/* Gives the fingerprint. The calling thread must be running the code. */
__attribute__((cold)) uint64_t code_cache_learn(const struct interpreter *python, const char *code,
                                                uint64_t key);

static inline struct cached_code *code_cache_entry(const void *code)
{
    return &code_cache[(uintptr_t)code / OBJECT_ALIGNMENT % CACHED_CODES];
}

/* The file is part of the key because the import system may replace it. */
static inline uint64_t code_cache_fingerprint(const struct interpreter *python, const char *code,
                                              uintptr_t file)
{
    const struct cached_code *entry = code_cache_entry(code);
    uint64_t key = (uintptr_t)code + file * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t fingerprint = atomic_load_explicit(&entry->fingerprint, memory_order_relaxed);
    uint64_t seal = atomic_load_explicit(&entry->seal, memory_order_relaxed);

    return (fingerprint ^ seal) == key ? fingerprint : code_cache_learn(python, code, key);
}

#endif
