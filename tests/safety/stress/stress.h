/* What the parts of the stress program share. */
#ifndef STRESS_H
#define STRESS_H

#include <pthread.h>

#include "shim/memtrack.h"
#include "tests/support/case.h"

/* Devices 0 and 1 take every kind of block from all threads at once. Where calls overlap, a peak
 * depends on their order, so one more device takes them in turn and has the simulator's peaks. */
enum {
    DEVICE_OF_TENSORS = 2,
    DEVICE_IN_TURN = 3,
    DEVICES = 4,
    BLOCKS = 32,
    TENSORS = 8,
    TENSOR_ROOM = 4096
};

struct block {
    enum {
        NONE,
        PLAIN,
        MANAGED,
        POOL,
        PINNED,
        VMM,
        BLOCK_KINDS
    } kind;
    int device;
    CUdeviceptr address;
    size_t bytes;
    CUmemGenericAllocationHandle handle; /* 0 once released */
};

/* The tensors of one thread in one stretch of addresses, with their totals by arithmetic. */
struct arena {
    const char *backend;
    int device;
    uintptr_t base;
    uint32_t sizes[TENSORS];
    uint64_t current, peak;
};

struct worker {
    pthread_t thread;
    uint64_t random;
    struct block blocks[BLOCKS];
    struct arena in_segment, on_own_device;
    unsigned forks, plugin_loads;
};

static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

/* The driver's calls. Any of them may fail on purpose. */
void driver_start(void);
void driver_select(int device);
void driver_toggle_block(struct worker *worker);
void driver_inject_errors(struct worker *worker);
void driver_stop_errors(void);

/* The rest of what a host does. */
void host_start(char **plugins, int count);
void host_use_plugin(struct worker *worker);
void host_fork(struct worker *worker);
void host_send_signal(struct worker *worker);
unsigned host_signals_handled(void);

#endif
