#include "shim/backends/cuda/nvml_query.h"

#include <dlfcn.h>
#include <unistd.h>

#include "shim/loader/libc.h"
#include "shim/loader/next.h"

enum {
    MOST_PROCESSES = 512
};

static struct {
#define X(name, parameters) unsigned(*name) parameters;
    NVML_FUNCTIONS(X)
#undef X
} nvml;

/* NVML is never shut down: the host may be using it too. */
enum nvml_load nvml_load(void)
{
    void *library;

    if (!libc_try_open("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL, &library))
        return NVML_LOADER_IS_BUSY;
    if (!library)
        return NVML_UNUSABLE;
#define X(name, parameters) nvml.name = (unsigned(*) parameters)next_dlsym()(library, #name);
    NVML_FUNCTIONS(X)
#undef X
    return nvml.nvmlInit_v2 && nvml.nvmlDeviceGetHandleByUUID && nvml.nvmlInit_v2() == NVML_OK
               ? NVML_LOADED
               : NVML_UNUSABLE;
}

static bool is_figure(unsigned long long bytes)
{
    return bytes != 0 && bytes != NVML_NO_FIGURE;
}

/* In a container the list may hold the host's pids, or ours with 0 bytes. So only where we have
 * been listed before does our absence mean that we hold nothing. */
static bool ask_for_process(struct nvml_device *device, uint64_t *bytes)
{
    /* Twice the room that we admit to: some drivers write larger entries than they declare. */
    static struct nvml_process list[2 * MOST_PROCESSES];
    unsigned count = MOST_PROCESSES, pid = (unsigned)getpid();

    if (!nvml.nvmlDeviceGetComputeRunningProcesses_v2 ||
        nvml.nvmlDeviceGetComputeRunningProcesses_v2(device->handle, &count, list) != NVML_OK ||
        count > MOST_PROCESSES)
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (list[i].pid == pid) {
            *bytes = list[i].usedGpuMemory;
            device->lists_us |= is_figure(*bytes);
            return is_figure(*bytes);
        }
    }
    *bytes = 0;
    return device->lists_us;
}

/* Like nvidia-smi, the second form leaves out what the driver keeps for itself. */
static bool ask_for_device(const struct nvml_device *device, uint64_t *bytes)
{
    struct nvml_memory_v2 newer = {.version = NVML_MEMORY_V2_TAG};
    struct nvml_memory older = {0};

    if (nvml.nvmlDeviceGetMemoryInfo_v2 &&
        nvml.nvmlDeviceGetMemoryInfo_v2(device->handle, &newer) == NVML_OK)
        *bytes = newer.used;
    else if (nvml.nvmlDeviceGetMemoryInfo &&
             nvml.nvmlDeviceGetMemoryInfo(device->handle, &older) == NVML_OK)
        *bytes = older.used;
    else
        return false;
    return is_figure(*bytes);
}

static bool find_handle(struct nvml_device *device)
{
    nvml_handle handle;

    if (!device->handle && nvml.nvmlDeviceGetHandleByUUID(device->uuid, &handle) == NVML_OK)
        device->handle = handle;
    return device->handle;
}

uint64_t nvml_query_taken(struct nvml_device *device)
{
    uint64_t bytes;

    return find_handle(device) && ask_for_device(device, &bytes) ? bytes : 0;
}

bool nvml_query(struct nvml_device *device, struct event *sample)
{
    if (!find_handle(device))
        return false;
    if (ask_for_process(device, &sample->size))
        return true;
    sample->flags = FLAG_DEVICE_WIDE;
    return !device->lists_us && ask_for_device(device, &sample->size);
}
