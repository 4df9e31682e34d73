/* Multicast objects. One is a physical handle with no memory, which keeps what is bound to it. */
#include "driver.h"

struct binding {
    struct object object;
    struct physical *group, *memory;
    uint64_t offset;
};

static struct object_class binding_class = {.size = sizeof(struct binding)};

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
    struct binding *binding = object_new(&binding_class);
    *binding = (struct binding){binding->object, group_find(handle), memory, offset};
    memory->holds++;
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

void multicast_unbind(const struct physical *group, const struct device *device, uint64_t offset)
{
    for (struct binding *binding = NULL; (binding = object_next(&binding_class, binding));) {
        if (binding->group == group &&
            (!device || (binding->memory->device == device && binding->offset == offset))) {
            object_delete(binding);
            physical_let_go(binding->memory);
        }
    }
}

CUresult cuMulticastUnbind(CUmemGenericAllocationHandle handle, CUdevice device, size_t offset,
                           size_t bytes)
{
    ENTER(cuMulticastUnbind, 12010, INITIALISED);
    REQUIRE(group_find(handle), INVALID_VALUE);
    REQUIRE(device_find(device), INVALID_DEVICE);
    multicast_unbind(group_find(handle), device_find(device), offset);
    return CUDA_SUCCESS;
}
