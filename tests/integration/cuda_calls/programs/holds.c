/* Handles that outlive their last release: as descriptors, imports and multicast bindings. */
#include <unistd.h>

#include "tests/support/case.h"

#define PIECE (8 * MiB)
#define BY_DESCRIPTOR CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static CUmemGenericAllocationHandle shareable(size_t bytes, int ordinal)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes = BY_DESCRIPTOR,
                                      .location = on_device(ordinal)};
    CUmemGenericAllocationHandle handle;

    use_device(ordinal);
    OK(cuMemCreate(&handle, bytes, &properties, 0));
    return handle;
}

static int exported(CUmemGenericAllocationHandle handle)
{
    int descriptor;

    OK(cuMemExportToShareableHandle(&descriptor, handle, BY_DESCRIPTOR, 0));
    return descriptor;
}

static int only_descriptor(size_t bytes)
{
    CUmemGenericAllocationHandle handle = shareable(bytes, 0);
    int descriptor = exported(handle);

    OK(cuMemRelease(handle));
    return descriptor;
}

static CUdeviceptr mapped(CUmemGenericAllocationHandle handle)
{
    CUdeviceptr base = reserve_addresses(PIECE);

    OK(cuMemMap(base, PIECE, 0, handle, 0));
    return base;
}

static void eight(void)
{
    int descriptors[8];

    for (size_t i = 0; i < COUNT(descriptors); i++)
        descriptors[i] = only_descriptor(1024 * MiB);
    step("open");
    for (size_t i = 0; i < 5; i++)
        OK(close(descriptors[i]));
}

static void one_at_a_time(void)
{
    for (int i = 0; i < 8; i++)
        OK(close(only_descriptor(PIECE)));
}

/* The second export takes the number of the first, whose copy is still open. */
static void duplicated(void)
{
    int first = only_descriptor(PIECE), copy = dup(first);

    OK(close(first));
    EXPECT(only_descriptor(2 * PIECE), first);
    step("both");
    OK(close(copy));
}

/* NCCL closes the descriptor once it is sent, and PyTorch between the unmap and the release. */
static void usual_orders(void)
{
    for (int i = 0; i < 4; i++) {
        CUmemGenericAllocationHandle handle = shareable(PIECE, 0);
        CUdeviceptr base = mapped(handle);
        int descriptor = exported(handle);

        OK(close(exported(handle)));
        if (i % 2)
            OK(close(descriptor));
        OK(cuMemUnmap(base, PIECE));
        if (i % 2 == 0)
            OK(close(descriptor));
        OK(cuMemRelease(handle));
    }
}

static void own_import(void)
{
    CUmemGenericAllocationHandle imported;
    int descriptor = only_descriptor(PIECE), copy = dup(descriptor);

    OK(close(descriptor));
    OK(cuMemImportFromShareableHandle(&imported, as_pointer(copy), BY_DESCRIPTOR));
    OK(close(copy));
    step("imported");
    CUdeviceptr base = mapped(imported);
    OK(cuMemRelease(imported));
    step("mapped");
    OK(cuMemUnmap(base, PIECE));
}

static CUmemGenericAllocationHandle multicast_over(int devices)
{
    CUmulticastObjectProp properties = {.numDevices = devices, .size = 2 * PIECE};
    CUmemGenericAllocationHandle object;

    use_device(devices - 1);
    skip_unless(cuMulticastCreate(&object, &properties) == CUDA_SUCCESS, "needs multicast");
    for (int i = 0; i < devices; i++)
        OK(cuMulticastAddDevice(object, i));
    return object;
}

static void bound(void)
{
    CUmemGenericAllocationHandle object = multicast_over(2);

    for (int i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle handle = shareable(PIECE, i);

        OK(cuMulticastBindMem(object, 0, handle, 0, PIECE, 0));
        OK(cuMemRelease(handle));
    }
    CUdeviceptr base = mapped(object);
    OK(cuMulticastUnbind(object, 1, 0, PIECE));
    OK(cuMemRelease(object));
    step("mapped");
    OK(cuMemUnmap(base, PIECE));
}

static void bound_by_address(void)
{
    CUmemGenericAllocationHandle object = multicast_over(2);
    CUdeviceptr base = reserve_addresses(3 * PIECE);

    for (int i = 0; i < 3; i++) {
        CUmemGenericAllocationHandle handle = shareable(PIECE, 0);

        OK(cuMemMap(base + i * PIECE, PIECE, 0, handle, 0));
        OK(cuMemRelease(handle));
    }
    OK(cuMulticastBindAddr(object, 0, base, 2 * PIECE, 0));
    OK(cuMemUnmap(base, 3 * PIECE));
    step("bound");
    OK(cuMulticastUnbind(object, 0, 0, 2 * PIECE));
}

MAIN(CASE(eight), CASE(one_at_a_time), CASE(duplicated), CASE(usual_orders), CASE(own_import),
     CASE(bound), CASE(bound_by_address))
