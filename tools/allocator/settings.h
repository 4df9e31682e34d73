/* The settings of PyTorch's caching allocator, and the sizes that follow from them. */
#ifndef TOOLS_ALLOCATOR_SETTINGS_H
#define TOOLS_ALLOCATOR_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "tracker/base/buffer.h"

enum {
    SMALLEST_BLOCK = 512,
    LARGEST_SMALL_BLOCK = 1 << 20,
    SMALL_SEGMENT = 2 << 20,
    DIVISION_INTERVALS = 16 /* powers of two, from 1 MiB */
};

struct allocator_settings {
    bool is_expandable;
    uint64_t large_segment;
    uint64_t max_split;    /* a block this large is never split; UINT64_MAX for none */
    uint64_t max_rounding; /* such a block serves only requests that are smaller by less */
    uint32_t divisions[DIVISION_INTERVALS];
};

/* Reads a value of PYTORCH_CUDA_ALLOC_CONF; NULL gives the defaults. What cannot be modelled is
 * left out and makes it false, with the first cause in `error` unless that is NULL. */
bool allocator_settings_parse(struct allocator_settings *settings, const char *text,
                              struct buffer *error);

bool allocator_settings_equal(const struct allocator_settings *a,
                              const struct allocator_settings *b);

static inline uint64_t round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* The least block that a request gets. */
static inline uint64_t allocator_round(const struct allocator_settings *settings, uint64_t request)
{
    unsigned power = 63 - (unsigned)__builtin_clzll(request | 1);
    unsigned interval = power > 20 ? power - 20 : 0;
    uint64_t divisions =
        settings->divisions[interval < DIVISION_INTERVALS ? interval : DIVISION_INTERVALS - 1];

    if (divisions > 1 && request > SMALLEST_BLOCK * divisions)
        return round_up(request, (UINT64_C(1) << power) / divisions);
    return round_up(request ? request : 1, SMALLEST_BLOCK);
}

/* Whether a free block is split for a rounded request, or given whole. */
static inline bool allocator_splits(const struct allocator_settings *settings, uint64_t block,
                                    uint64_t rounded)
{
    if (rounded <= LARGEST_SMALL_BLOCK || settings->is_expandable)
        return block - rounded >= SMALLEST_BLOCK;
    return rounded < settings->max_split && block - rounded > LARGEST_SMALL_BLOCK;
}

#endif
