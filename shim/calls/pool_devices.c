#include "shim/calls/pool_devices.h"

#include <stdatomic.h>

#include "shim/core/device_id.h"
#include "shim/core/fork.h"

enum {
    MOST_POOLS = 256
};

/* A key, and below it a byte for the device or 0, which is no pool's. They fill from the start. */
static _Atomic uint64_t pools[MOST_POOLS];

static int device_in(uint64_t entry)
{
    return (uint8_t)entry ? (uint8_t)entry : NO_DEVICE;
}

static uint64_t entry_of(uint64_t key)
{
    for (size_t i = 0; i < MOST_POOLS && pools[i]; i++) {
        if (pools[i] >> 8 == key)
            return pools[i];
    }
    return 0;
}

int pool_device(uint64_t key)
{
    return device_in(entry_of(key));
}

bool pool_is_unseen(uint64_t key)
{
    uint64_t entry = entry_of(key);

    return entry && device_in(entry) == NO_DEVICE;
}

int pool_device_settle(uint64_t key, int device)
{
    uint64_t own = key << 8 | (device == NO_DEVICE ? 0 : (uint8_t)device);

    for (size_t i = 0; i < MOST_POOLS; i++) {
        uint64_t entry = pools[i];

        if (!entry && atomic_compare_exchange_strong(&pools[i], &entry, own))
            return device;
        if (entry >> 8 == key)
            return device_in(entry);
    }
    return NO_DEVICE;
}

static void forget_pools(void)
{
    for (size_t i = 0; i < MOST_POOLS; i++)
        pools[i] = 0;
}
AFTER_FORK(forget_pools);
