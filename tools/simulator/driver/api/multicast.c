/* Multicast objects. One is a physical handle with no memory, which keeps what is bound to it. */
#include "tools/simulator/driver/api/vmm.h"
#include "tools/simulator/driver/entry.h"

static struct physical *group_find(CUmemGenericAllocationHandle handle)
{
    struct physical *group = physical_find(handle);

    return group && group->multicast ? group : NULL;
}

CUresult cuMulticastCreate(CUmemGenericAllocationHandle *handle,
                           const CUmulticastObjectProp *properties)
{
    ENTER(cuMulticastCreate, 12010, INITIALISED);
    REQUIRE(handle && properties && properties->numDevices, INVALID_VALUE);
    CUmemAllocationProp own = {.requestedHandleTypes = properties->handleTypes};
    struct physical *group = physical_new(&own, properties->size);
    group->multicast = group->imported = true;
    return ANSWER(handle, (uintptr_t)group);
}

CUresult cuMulticastAddDevice(CUmemGenericAllocationHandle handle, CUdevice device)
{
    ENTER(cuMulticastAddDevice, 12010, INITIALISED);
    REQUIRE(group_find(handle), INVALID_VALUE);
    REQUIRE(device_find(device), INVALID_DEVICE);
    return CUDA_SUCCESS;
}

static CUresult bind_memory(CUmemGenericAllocationHandle handle, size_t offset,
                            struct physical *memory)
{
    REQUIRE(group_find(handle) && memory && memory->device, INVALID_VALUE);
    multicast_bind(group_find(handle), memory, offset);
    return CUDA_SUCCESS;
}

static CUresult bind_range(CUmemGenericAllocationHandle handle, size_t offset, CUdeviceptr address,
                           size_t bytes)
{
    for (uint64_t at = address; at < address + bytes;) {
        const struct mapping *mapping = mapping_around(at);
        REQUIRE(mapping, INVALID_VALUE);
        CHECK(bind_memory(handle, offset, mapping->physical));
        at = mapping->start + mapping->bytes;
    }
    return CUDA_SUCCESS;
}

EXPORT(cuMulticastBindMem, 12010, INITIALISED,
       (CUmemGenericAllocationHandle handle, size_t offset, CUmemGenericAllocationHandle memory,
        size_t memory_offset, size_t bytes, unsigned long long flags),
       bind_memory(handle, offset, physical_find(memory)))
EXPORT(cuMulticastBindMem_v2, 13010, INITIALISED,
       (CUmemGenericAllocationHandle handle, CUdevice device, size_t offset,
        CUmemGenericAllocationHandle memory, size_t memory_offset, size_t bytes,
        unsigned long long flags),
       bind_memory(handle, offset, physical_find(memory)))
EXPORT(cuMulticastBindAddr, 12010, INITIALISED,
       (CUmemGenericAllocationHandle handle, size_t offset, CUdeviceptr address, size_t bytes,
        unsigned long long flags),
       bind_range(handle, offset, address, bytes))
EXPORT(cuMulticastBindAddr_v2, 13010, INITIALISED,
       (CUmemGenericAllocationHandle handle, CUdevice device, size_t offset, CUdeviceptr address,
        size_t bytes, unsigned long long flags),
       bind_range(handle, offset, address, bytes))

CUresult cuMulticastUnbind(CUmemGenericAllocationHandle handle, CUdevice device, size_t offset,
                           size_t bytes)
{
    ENTER(cuMulticastUnbind, 12010, INITIALISED);
    REQUIRE(group_find(handle), INVALID_VALUE);
    REQUIRE(device_find(device), INVALID_DEVICE);
    multicast_unbind(group_find(handle), device_find(device), offset);
    return CUDA_SUCCESS;
}
