/* What NVML says that this process takes of a device. For the sampler's thread alone. */
#ifndef SHIM_BACKENDS_CUDA_NVML_QUERY_H
#define SHIM_BACKENDS_CUDA_NVML_QUERY_H

#include <stdbool.h>

#include "shim/backends/cuda/nvml_abi.h"
#include "tracker/event.h"

struct nvml_device {
    char uuid[48];
    nvml_handle handle;
    bool lists_us; /* it has given a figure for this process */
};

enum nvml_load {
    NVML_LOADED,
    NVML_UNUSABLE,
    NVML_LOADER_IS_BUSY
};

enum nvml_load nvml_load(void);
/* Fills in the size and the flags of an EVENT_USED. False when the figure is unknown. */
bool nvml_query(struct nvml_device *device, struct event *sample);
/* What all processes take of the device; 0 when that is unknown. */
uint64_t nvml_query_taken(struct nvml_device *device);

#endif
