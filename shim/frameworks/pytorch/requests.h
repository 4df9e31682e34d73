/* What PyTorch's allocator was asked for, which a replay needs and its profiler is not told. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_REQUESTS_H
#define SHIM_FRAMEWORKS_PYTORCH_REQUESTS_H

#include <stdint.h>

/* An event's `padding` for the block that this thread has just got. It forgets the request. */
extern __attribute__((visibility("hidden"))) _Thread_local uint64_t requests_latest;
static inline uint32_t requests_take_padding(uint64_t block)
{
    uint64_t request = requests_latest;

    requests_latest = 0;
    return request && block - request < UINT32_MAX ? (uint32_t)(block - request + 1) : 0;
}

/* The allocator's settings in the environment, as a name; 0 for none. */
uint32_t requests_settings(void);

#endif
