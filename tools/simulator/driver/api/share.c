/* Memory that comes from another process or another API. An import has an address or a handle of
 * its own, is in nobody's books here, and does not show the exporter's data. */
#include <string.h>
#include <unistd.h>

#include "tools/simulator/driver/api/array.h"
#include "tools/simulator/driver/api/pool.h"
#include "tools/simulator/driver/entry.h"
#include "tools/simulator/driver/state/block.h"
#include "tools/simulator/driver/state/descriptor.h"

enum ticket_kind {
    IPC_BLOCK = 0x51b10c,
    POOL_BLOCK,
    POOL,
    PHYSICAL
};

/* What an exporter hands over, inside an opaque structure or in a file. */
struct ticket {
    enum ticket_kind kind;
    pid_t exporter;
    uint64_t address, bytes;
    int physical_device; /* -1 for the host */
};

static struct object_class external_class = {.size = sizeof(struct object)};

static struct ticket ticket_for(enum ticket_kind kind, const struct device *device,
                                uint64_t address, uint64_t bytes)
{
    return (struct ticket){kind, getpid(), address, bytes, device ? device->physical : -1};
}

static CUresult ticket_device(const struct ticket *ticket, struct device **device)
{
    *device = NULL;
    for (int i = 0; i < device_count; i++)
        if (devices[i].physical == ticket->physical_device)
            *device = &devices[i];
    return *device || ticket->physical_device < 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static CUresult export_file(void *descriptor, CUmemAllocationHandleType type, unsigned allowed,
                            struct ticket ticket)
{
    REQUIRE(descriptor && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && allowed & type,
            INVALID_VALUE);
    return descriptor_open(&ticket, sizeof ticket, descriptor);
}

static CUresult import_file(void *descriptor, CUmemAllocationHandleType type, enum ticket_kind kind,
                            struct ticket *ticket, struct device **device)
{
    REQUIRE(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, NOT_SUPPORTED);
    int file = (intptr_t)descriptor;
    REQUIRE(pread(file, ticket, sizeof *ticket, lseek(file, 0, SEEK_CUR)) == sizeof *ticket &&
                ticket->kind == kind,
            INVALID_VALUE);
    return ticket_device(ticket, device);
}

static CUresult export_block(void *opaque, size_t size, enum ticket_kind kind,
                             const struct block *block)
{
    struct ticket ticket = ticket_for(kind, block->device, block->range.start, block->bytes);

    REQUIRE(opaque, INVALID_VALUE);
    memcpy(memset(opaque, 0, size), &ticket, sizeof ticket);
    return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    ENTER(cuIpcGetMemHandle, 4010, CONTEXT);
    const struct block *block = block_around(address);
    REQUIRE(block && block->kind == BLOCK_DEVICE, INVALID_VALUE);
    return export_block(handle, sizeof *handle, IPC_BLOCK, block);
}

static CUresult open_ipc(CUdeviceptr *address, const CUipcMemHandle *handle)
{
    struct block model = {.kind = BLOCK_IPC, .context = context_current(), .references = 1};
    struct ticket ticket;

    memcpy(&ticket, handle, sizeof ticket);
    REQUIRE(address && ticket.kind == IPC_BLOCK, INVALID_VALUE);
    REQUIRE(ticket.exporter != getpid(), INVALID_CONTEXT);
    for (struct block *block = NULL; (block = object_next(&block_class, block));) {
        if (block->context == model.context && block->exporter == ticket.exporter &&
            block->exported_address == ticket.address) {
            block->references++;
            return ANSWER(address, block->range.start);
        }
    }
    CHECK(ticket_device(&ticket, &model.device));
    model.bytes = ticket.bytes;
    model.exporter = ticket.exporter;
    model.exported_address = ticket.address;
    return block_new(model, address);
}

EXPORT(cuIpcOpenMemHandle, 4010, CONTEXT | UNSAFE,
       (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags), open_ipc(address, &handle))
EXPORT(cuIpcOpenMemHandle_v2, 11000, CONTEXT | UNSAFE,
       (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags), open_ipc(address, &handle))

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    ENTER(cuIpcCloseMemHandle, 4010, CONTEXT | UNSAFE);
    struct block *block = block_find(address);
    REQUIRE(block && block->kind == BLOCK_IPC, INVALID_VALUE);
    if (--block->references == 0)
        block_delete(block);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolExportToShareableHandle(void *descriptor, CUmemoryPool handle,
                                          CUmemAllocationHandleType type, unsigned long long flags)
{
    ENTER(cuMemPoolExportToShareableHandle, 11020, INITIALISED);
    struct pool *pool;
    CHECK(pool_find(handle, &pool));
    return export_file(descriptor, type, pool->handle_types, ticket_for(POOL, pool->device, 0, 0));
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *handle, void *descriptor,
                                            CUmemAllocationHandleType type,
                                            unsigned long long flags)
{
    ENTER(cuMemPoolImportFromShareableHandle, 11020, INITIALISED);
    struct ticket ticket;
    struct device *device;
    REQUIRE(handle, INVALID_VALUE);
    CHECK(import_file(descriptor, type, POOL, &ticket, &device));
    struct pool *pool = pool_new(device);
    pool->imported = true;
    return ANSWER(handle, (CUmemoryPool)pool);
}

CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData *data, CUdeviceptr address)
{
    ENTER(cuMemPoolExportPointer, 11020, INITIALISED);
    const struct block *block = block_find(address);
    REQUIRE(block && block->kind == BLOCK_POOL && block->pool->handle_types, INVALID_VALUE);
    return export_block(data, sizeof *data, POOL_BLOCK, block);
}

CUresult cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool handle,
                                CUmemPoolPtrExportData *data)
{
    ENTER(cuMemPoolImportPointer, 11020, INITIALISED);
    struct pool *pool;
    struct ticket ticket;
    CHECK(pool_find(handle, &pool));
    REQUIRE(data && pool->imported, INVALID_VALUE);
    memcpy(&ticket, data, sizeof ticket);
    REQUIRE(ticket.kind == POOL_BLOCK, INVALID_VALUE);
    return block_new(
        (struct block){
            .kind = BLOCK_IMPORTED, .bytes = ticket.bytes, .device = pool->device, .pool = pool},
        address);
}

CUresult cuMemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    ENTER(cuMemExportToShareableHandle, 10020, INITIALISED);
    struct physical *physical = physical_find(handle);
    REQUIRE(physical, INVALID_VALUE);
    CHECK(export_file(descriptor, type, physical->properties.requestedHandleTypes,
                      ticket_for(PHYSICAL, physical->device, handle, physical->bytes)));
    descriptor_hold(*(int *)descriptor, physical);
    return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *descriptor,
                                        CUmemAllocationHandleType type)
{
    ENTER(cuMemImportFromShareableHandle, 10020, INITIALISED);
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
    struct ticket ticket;
    struct device *device;
    REQUIRE(handle, INVALID_VALUE);
    CHECK(import_file(descriptor, type, PHYSICAL, &ticket, &device));
    properties.location.type = device ? CU_MEM_LOCATION_TYPE_DEVICE : CU_MEM_LOCATION_TYPE_HOST;
    properties.location.id = device ? device->ordinal : 0;
    struct physical *physical = physical_new(&properties, ticket.bytes);
    physical->imported = true;
    if (ticket.exporter == getpid()) {
        physical->origin = (struct physical *)ticket.address;
        physical->origin->holds++;
    }
    return ANSWER(handle, (uintptr_t)physical);
}

CUresult cuImportExternalMemory(CUexternalMemory *handle,
                                const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *source)
{
    ENTER(cuImportExternalMemory, 10000, CONTEXT);
    REQUIRE(source && source->size, INVALID_VALUE);
    return ANSWER(handle, object_new(&external_class));
}

CUresult cuDestroyExternalMemory(CUexternalMemory handle)
{
    ENTER(cuDestroyExternalMemory, 10000, CONTEXT);
    REQUIRE(object_find(&external_class, handle), INVALID_HANDLE);
    object_delete(handle);
    return CUDA_SUCCESS;
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *address, CUexternalMemory handle,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer)
{
    ENTER(cuExternalMemoryGetMappedBuffer, 10000, CONTEXT);
    REQUIRE(buffer && object_find(&external_class, handle), INVALID_HANDLE);
    return block_new((struct block){.kind = BLOCK_IMPORTED,
                                    .bytes = buffer->size,
                                    .device = context_device(),
                                    .context = context_current()},
                     address);
}

CUresult
cuExternalMemoryGetMappedMipmappedArray(CUmipmappedArray *array, CUexternalMemory handle,
                                        const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *shape)
{
    ENTER(cuExternalMemoryGetMappedMipmappedArray, 10000, CONTEXT);
    REQUIRE(shape && object_find(&external_class, handle), INVALID_HANDLE);
    return array_import_mipmapped(array);
}
