#include "shim/backends/cuda/shortage.h"

#include "shim/backends/cuda/nvml.h"

enum {
    ON_HOST = INDEX_UNKNOWN - 1 /* no ordinal */
};

uintptr_t cuda_subject_at(const CUmemLocation *location)
{
    return (uintptr_t)(cuda_is_host(location) ? ON_HOST : cuda_ordinal_at(location));
}

int cuda_device_of(const struct attempt *attempt)
{
    int device = NO_DEVICE;

    if (attempt->activity == ACTIVITY_POOL && (int)attempt->subject == ON_HOST)
        return DEVICE_PINNED;
    if (attempt->activity == ACTIVITY_POOL || attempt->activity == ACTIVITY_CONTEXT)
        device = cuda_device_if_valid((CUdevice)attempt->subject);
    if (device == NO_DEVICE)
        device = cuda_current_place(false).device;
    return device == NO_DEVICE ? cuda_device(INDEX_UNKNOWN) : device;
}

uint64_t cuda_taken_of(int device)
{
    struct relaxation relaxation;
    size_t free = 0, total = 0;
    bool is_known = false;

    if (device == DEVICE_PINNED || device == NO_DEVICE)
        return 0;
    /* The driver answers only for the current context's device. */
    if (cuda_current_place(false).device == device && cuda_relax_begin(&relaxation)) {
        is_known = ask_cuMemGetInfo_v2(&free, &total) == CUDA_SUCCESS && free <= total;
        cuda_relax_end(&relaxation);
    }
    return is_known ? total - free : nvml_taken(device);
}
