/* How a probe calls NVIDIA's libraries, which the command does not link. */
#ifndef TOOLS_CLI_DOCTOR_NVIDIA_H
#define TOOLS_CLI_DOCTOR_NVIDIA_H

#include <stdbool.h>
#include <stdint.h>

#include "shim/vendors/cuda/nvml/abi.h"

#define DRIVER_NAME "libcuda.so.1"
#define NVML_NAME "libnvidia-ml.so.1"

/* Ends the probe, with a message, if the library lacks the function. */
void *nvidia_function(void *library, const char *name);

/* The vendor's function of that name, with these types of parameters. */
#define CALL(library, name, ...) ((int (*)(__VA_ARGS__))nvidia_function(library, #name))

/* "CUDA_ERROR_NO_DEVICE (100)". The next call overwrites it. */
const char *nvidia_error(void *driver, int error);

struct uuid {
    char text[48];
};
/* As NVML knows the device: under MIG, the instance's. */
struct uuid nvidia_uuid(void *driver, int device);

enum {
    MOST_LISTED = 512
};

/* What NVML says of one device at one moment. */
struct reading {
    bool has_device;
    uint64_t used, free;
    unsigned count;
    /* Twice the room that we admit to: some drivers write larger entries than they declare. */
    struct nvml_process processes[2 * MOST_LISTED];
};
/* Returns NVML's error if it gave no figure of any kind. */
int nvidia_read_usage(void *nvml, const char *uuid, struct reading *reading);

#endif
