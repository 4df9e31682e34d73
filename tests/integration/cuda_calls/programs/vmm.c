/* Physical handles, their references and their mappings. */
#include <pthread.h>

#include "tests/support/case.h"

#define PIECE (20 * MiB)

static CUdeviceptr map_three(CUmemGenericAllocationHandle handles[3])
{
    use_device(0);
    CUdeviceptr base = reserve_addresses(65536 * MiB);
    for (int i = 0; i < 3; i++) {
        handles[i] = new_handle(PIECE, on_device(0));
        OK(cuMemMap(base + i * PIECE, PIECE, 0, handles[i], 0));
    }
    return base;
}

static void references(void)
{
    CUmemGenericAllocationHandle handles[3], retained;
    CUdeviceptr base = map_three(handles);

    OK(cuMemRetainAllocationHandle(&retained, as_pointer(base + 4096)));
    OK(cuMemRelease(retained));
    OK(cuMemUnmap(base, PIECE));
    step("first_still_referenced");
    OK(cuMemRelease(handles[0]));
    OK(cuMemRelease(handles[1]));
    step("second_still_mapped");
    OK(cuMemUnmap(base + PIECE, PIECE));
}

static void one_unmap_for_three(void)
{
    CUmemGenericAllocationHandle handles[3];
    CUdeviceptr base = map_three(handles);

    for (int i = 0; i < 3; i++)
        OK(cuMemRelease(handles[i]));
    REQUIRE(cuMemUnmap(base, PIECE / 2) != CUDA_SUCCESS);
    step("refused_part");
    OK(cuMemUnmap(base, 3 * PIECE));
}

static void mapped_twice(void)
{
    use_device(0);
    CUdeviceptr base = reserve_addresses(2 * PIECE);
    CUmemGenericAllocationHandle handle = new_handle(PIECE, on_device(0));
    OK(cuMemMap(base, PIECE, 0, handle, 0));
    OK(cuMemMap(base + PIECE, PIECE, 0, handle, 0));
    OK(cuMemRelease(handle));
    OK(cuMemUnmap(base, PIECE));
    step("one_mapping_left");
    OK(cuMemUnmap(base + PIECE, PIECE));
}

static void *create_with_no_context(void *unused)
{
    CUcontext context;

    new_handle(8 * MiB, on_device(1));
    new_handle(4 * MiB, on_host());
    OK(cuCtxGetCurrent(&context));
    REQUIRE(!context);
    return unused;
}

static void no_context(void)
{
    pthread_t thread;
    unsigned flags;
    int count, active;

    use_device(0);
    OK(cuDeviceGetCount(&count));
    skip_unless(count > 1, "needs more devices");
    OK(pthread_create(&thread, NULL, create_with_no_context, NULL));
    OK(pthread_join(thread, NULL));
    OK(cuDevicePrimaryCtxGetState(1, &flags, &active));
    REQUIRE(!active);
}

/* As PyTorch's expandable segments do with a request that is larger than the device. */
static void fill_until_refused(void)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = on_device(0)};
    CUmemGenericAllocationHandle handles[4096];
    CUresult result = CUDA_SUCCESS;
    size_t made = 0;

    map_three(handles);
    OK(cuMemFree(allocate(8 * MiB)));
    while (made < COUNT(handles) &&
           (result = cuMemCreate(&handles[made], 256 * MiB, &properties, 0)) == CUDA_SUCCESS)
        made++;
    EXPECT(result, CUDA_ERROR_OUT_OF_MEMORY);
    REQUIRE(made > 0);
    for (size_t i = 0; i < made; i++)
        OK(cuMemRelease(handles[i]));
    step("given_up");
    allocate(10 * MiB);
}

static void never_mapped(void)
{
    use_device(0);
    allocate(2 * MiB);
    OK(cuMemRelease(new_handle(PIECE, on_device(0))));
}

MAIN(CASE(references), CASE(one_unmap_for_three), CASE(mapped_twice), CASE(no_context),
     CASE(fill_until_refused), CASE(never_mapped))
