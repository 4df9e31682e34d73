#include "tools/cli/doctor/nvidia.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *nvidia_function(void *library, const char *name)
{
    void *function = dlsym(library, name);

    if (function)
        return function;
    printf("too old: it has no %s\n", name);
    _exit(EXIT_FAILURE);
}

const char *nvidia_error(void *driver, int error)
{
    static char text[128];
    const char *name = NULL;

    CALL(driver, cuGetErrorName, int, const char **)(error, &name);
    snprintf(text, sizeof text, "%s (%d)", name ? name : "error", error);
    return text;
}

struct uuid nvidia_uuid(void *driver, int device)
{
    int (*of_instance)(void *, int) = (int (*)(void *, int))dlsym(driver, "cuDeviceGetUuid_v2");
    unsigned char whole[16] = {0}, own[sizeof whole];
    struct uuid uuid;
    char *end;

    CALL(driver, cuDeviceGetUuid, void *, int)(whole, device);
    if (!of_instance || of_instance(own, device))
        memcpy(own, whole, sizeof own);
    end = stpcpy(uuid.text, memcmp(own, whole, sizeof own) != 0 ? "MIG-" : "GPU-");
    for (size_t i = 0; i < sizeof own; i++)
        end += sprintf(end, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", own[i]);
    return uuid;
}

int nvidia_read_usage(void *nvml, const char *uuid, struct reading *reading)
{
    typedef int list_function(nvml_handle, unsigned *, NVML_PROCESS *);
    list_function *list = (list_function *)dlsym(nvml, "nvmlDeviceGetComputeRunningProcesses_v2");
    struct nvml_memory memory = {0};
    unsigned count = MOST_LISTED;
    nvml_handle device;
    int error = CALL(nvml, nvmlDeviceGetHandleByUUID, const char *, nvml_handle *)(uuid, &device);

    memset(reading, 0, sizeof *reading);
    if (error)
        return error;
    error = CALL(nvml, nvmlDeviceGetMemoryInfo, nvml_handle, NVML_MEMORY *)(device, &memory);
    reading->has_device = !error && memory.used != NVML_NO_FIGURE;
    reading->used = memory.used;
    reading->free = memory.free;
    if (!list || list(device, &count, reading->processes) || count > MOST_LISTED)
        return error;
    reading->count = count;
    return 0;
}
