/* Logical endpoints, unicast and always ready. Like a multicast object, one keeps what is bound to
 * it. An id needs no reserving. */
#include "tools/simulator/driver/api/vmm.h"
#include "tools/simulator/driver/entry.h"

enum {
    MOST_ENDPOINTS = 16
};

struct attachment {
    struct object object;
    CUlogicalEndpointId id;
    struct physical *memory;
    uint64_t offset;
};

static struct object_class attachment_class = {.size = sizeof(struct attachment)};
static struct device *owners[MOST_ENDPOINTS];

static bool is_owned_by(CUlogicalEndpointId id, const struct device *device)
{
    return id < MOST_ENDPOINTS && device && owners[id] == device;
}

CUresult cuLogicalEndpointCreate(CUlogicalEndpointId id, const CUlogicalEndpointProp *properties)
{
    ENTER(cuLogicalEndpointCreate, 13030, INITIALISED);
    REQUIRE(id < MOST_ENDPOINTS && !owners[id] && properties, INVALID_VALUE);
    REQUIRE(properties->type == CU_LOGICAL_ENDPOINT_TYPE_UNICAST, NOT_SUPPORTED);
    owners[id] = device_find(properties->unicast.device);
    return owners[id] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult attach(CUlogicalEndpointId id, CUdevice device, uint64_t offset,
                       struct physical *memory)
{
    REQUIRE(is_owned_by(id, device_find(device)) && memory && memory->device == owners[id],
            INVALID_VALUE);
    struct attachment *attachment = object_new(&attachment_class);
    *attachment = (struct attachment){attachment->object, id, memory, offset};
    memory->holds++;
    return CUDA_SUCCESS;
}

static CUresult attach_range(CUlogicalEndpointId id, CUdevice device, uint64_t offset,
                             CUdeviceptr address, uint64_t bytes)
{
    for (uint64_t at = address; at < address + bytes;) {
        const struct mapping *mapping = mapping_around(at);
        REQUIRE(mapping, INVALID_VALUE);
        CHECK(attach(id, device, offset, mapping->physical));
        at = mapping->start + mapping->bytes;
    }
    return CUDA_SUCCESS;
}

static CUresult detach(CUlogicalEndpointId id, const struct device *device, uint64_t offset,
                       uint64_t bytes)
{
    REQUIRE(is_owned_by(id, device), INVALID_VALUE);
    for (struct attachment *each = NULL; (each = object_next(&attachment_class, each));) {
        if (each->id == id && each->offset >= offset && each->offset - offset < bytes) {
            object_delete(each);
            physical_let_go(each->memory);
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuLogicalEndpointDestroy(CUlogicalEndpointId id)
{
    ENTER(cuLogicalEndpointDestroy, 13030, INITIALISED);
    REQUIRE(id < MOST_ENDPOINTS, INVALID_VALUE);
    CHECK(detach(id, owners[id], 0, UINT64_MAX));
    owners[id] = NULL;
    return CUDA_SUCCESS;
}

EXPORT(cuLogicalEndpointBindMem, 13030, INITIALISED,
       (CUlogicalEndpointId id, CUdevice device, cuuint64_t offset,
        CUmemGenericAllocationHandle memory, cuuint64_t memory_offset, cuuint64_t bytes,
        unsigned long long flags),
       attach(id, device, offset, physical_find(memory)))
EXPORT(cuLogicalEndpointBindAddr, 13030, INITIALISED,
       (CUlogicalEndpointId id, CUdevice device, cuuint64_t offset, void *address, cuuint64_t bytes,
        unsigned long long flags),
       attach_range(id, device, offset, (uintptr_t)address, bytes))
EXPORT(cuLogicalEndpointUnbind, 13030, INITIALISED,
       (CUlogicalEndpointId id, CUdevice device, cuuint64_t offset, cuuint64_t bytes),
       detach(id, device_find(device), offset, bytes))
