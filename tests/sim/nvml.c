/* The simulated NVML. It reads the simulated driver's books, and SIM_NVML chooses how it
 * misbehaves; see docs/simulator.md. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim.h"

enum {
    DRIVER_VERSION = 13020,
    KEPT_BY_DRIVER = 256 << 20,
    HOST_PID_OFFSET = 100000,
    SLOW_MICROSECONDS = 30000
};

struct nvmlDevice_st {
    int unused;
};

static struct nvmlDevice_st gpus[SIM_MAX_DEVICES], instances[SIM_MAX_DEVICES];
static atomic_bool initialised, unloaded;
static _Atomic uint64_t listings, last_resident;
/* Like the real library's, it is not made safe across fork. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char mode[32];
static uint64_t neighbour, occupied;

static bool mode_is(const char *name)
{
    return strcmp(mode, name) == 0;
}

__attribute__((constructor)) static void read_variables(void)
{
    static const char *const modes[] = {"",     "absent",    "host-pids", "zero", "not-available",
                                        "mute", "hang-init", "hang",      "slow"};
    const char *chosen = getenv("SIM_NVML"), *bytes = getenv("SIM_NEIGHBOUR");

    snprintf(mode, sizeof mode, "%s", chosen ? chosen : "");
    neighbour = bytes ? strtoull(bytes, NULL, 10) : 0;
    occupied = (bytes = getenv("SIM_OCCUPIED")) ? strtoull(bytes, NULL, 10) : 0;
    neighbour += occupied;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (mode_is(modes[i]))
            return;
    fprintf(stderr, "simulated NVML: no such mode: %s\n", mode);
    abort();
}

__attribute__((destructor)) static void unload(void)
{
    unloaded = true;
    if (mode_is("slow"))
        usleep(2 * SLOW_MICROSECONDS); /* so that a query in progress gets to see it */
}

static void hang_if(const char *name)
{
    while (mode_is(name))
        pause();
}

nvmlReturn_t nvmlInit_v2(void)
{
    hang_if("hang-init");
    initialised = !mode_is("absent");
    return initialised ? NVML_SUCCESS : NVML_ERROR_DRIVER_NOT_LOADED;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    if (!initialised)
        return NVML_ERROR_UNINITIALIZED;
    for (int i = 0; i < 2 * SIM_MAX_DEVICES; i++) {
        int physical = i / 2, is_mig = i % 2;
        int byte = (is_mig ? SIM_MIG_UUID_BYTE : SIM_UUID_BYTE) + physical;
        char name[NVML_DEVICE_UUID_V2_BUFFER_SIZE], digits[3];

        snprintf(name, sizeof name, "%s-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx",
                 is_mig ? "MIG" : "GPU");
        snprintf(digits, sizeof digits, "%02x", byte & 0xff);
        for (char *at; (at = strchr(name, 'x'));)
            memcpy(at, digits, 2);
        if (strcmp(name, uuid) == 0) {
            *device = is_mig ? &instances[physical] : &gpus[physical];
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *id, nvmlDevice_t *device)
{
    const char *colon = strchr(id, ':');
    long bus = colon ? strtol(colon + 1, NULL, 16) : 0;

    if (bus < 1 || bus > SIM_MAX_DEVICES)
        return NVML_ERROR_NOT_FOUND;
    *device = &gpus[bus - 1];
    return NVML_SUCCESS;
}

static nvmlReturn_t read_usage(nvmlDevice_t device, struct sim_usage *usage)
{
    pthread_mutex_lock(&lock);
    hang_if("hang");
    if (mode_is("slow"))
        usleep(SLOW_MICROSECONDS);
    pthread_mutex_unlock(&lock);
    if (unloaded) {
        fputs("simulated NVML: called after its destructors\n", stderr);
        abort();
    }
    if (!initialised)
        return NVML_ERROR_UNINITIALIZED;
    for (int physical = 0; physical < SIM_MAX_DEVICES; physical++) {
        if (device != &gpus[physical] && device != &instances[physical])
            continue;
        *usage = sim_read_usage(physical);
        usage->resident -= usage->resident < occupied ? usage->resident : occupied;
        if (usage->is_mig != (device == &instances[physical]))
            return NVML_ERROR_NO_PERMISSION;
        return mode_is("mute") ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
    }
    return NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_v2_t *list)
{
    nvmlProcessInfo_v2_t found[2];
    struct sim_usage usage = {0};
    unsigned room = *count, pid = getpid() + (mode_is("host-pids") ? HOST_PID_OFFSET : 0);

    listings++;
    nvmlReturn_t result = read_usage(device, &usage);
    last_resident = usage.resident + occupied;
    if (result != NVML_SUCCESS)
        return result;
    *count = 0;
    if (neighbour)
        found[(*count)++] = (nvmlProcessInfo_v2_t){.pid = pid + 1, .usedGpuMemory = neighbour};
    if (usage.resident)
        found[(*count)++] = (nvmlProcessInfo_v2_t){.pid = pid, .usedGpuMemory = usage.resident};
    if (*count > room)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *count; i++) {
        list[i] = found[i];
        if (mode_is("zero") || mode_is("not-available"))
            list[i].usedGpuMemory = mode_is("zero") ? 0 : NVML_VALUE_NOT_AVAILABLE;
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    struct sim_usage usage;
    nvmlReturn_t result = read_usage(device, &usage);

    if (result != NVML_SUCCESS)
        return result;
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    memory->total = usage.capacity + KEPT_BY_DRIVER;
    memory->reserved = KEPT_BY_DRIVER;
    memory->used = usage.resident + neighbour;
    memory->free = memory->used < usage.capacity ? usage.capacity - memory->used : 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    nvmlMemory_v2_t newer = {.version = nvmlMemory_v2};
    nvmlReturn_t result = nvmlDeviceGetMemoryInfo_v2(device, &newer);

    if (result == NVML_SUCCESS)
        *memory = (nvmlMemory_t){newer.total, newer.free, newer.used + newer.reserved};
    return result;
}

struct sim_nvml_log sim_nvml_read_log(void)
{
    return (struct sim_nvml_log){listings, last_resident};
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    *version = DRIVER_VERSION;
    return NVML_SUCCESS;
}

/* PyTorch takes these for granted. */

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count,
                                                  nvmlProcessInfo_v1_t *list)
{
    return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t device, unsigned link,
                                                 nvmlIntNvLinkDeviceType_t *type)
{
    return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned link,
                                                 nvmlPciInfo_t *pci)
{
    return NVML_ERROR_NOT_SUPPORTED;
}
