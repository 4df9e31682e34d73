/* An NVML whose figures never move. It lists the caller if STILL_FOR is "this process". */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/vendors/cuda/nvml/abi.h"

#define GIB (1ULL << 30)

unsigned nvmlInit_v2(void)
{
    return NVML_OK;
}

unsigned nvmlDeviceGetHandleByUUID(const char *uuid, nvml_handle *device)
{
    *device = (nvml_handle)uuid;
    return NVML_OK;
}

unsigned nvmlDeviceGetComputeRunningProcesses_v2(nvml_handle device, unsigned *count,
                                                 struct nvml_process *list)
{
    const char *whose = getenv("STILL_FOR");

    *count = whose && !strcmp(whose, "this process");
    *list = (struct nvml_process){.pid = (unsigned)getpid(), .usedGpuMemory = GIB};
    return NVML_OK;
}

unsigned nvmlDeviceGetMemoryInfo(nvml_handle device, struct nvml_memory *memory)
{
    *memory = (struct nvml_memory){.total = 16 * GIB, .free = 15 * GIB, .used = GIB};
    return NVML_OK;
}
