/* Calls that free everything in a context at once. */
#include "tests/support/case.h"

/* Declared by cuda.h only for the driver's own build, but present in every driver. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

/* 14 MiB on the device, of three kinds, and 1 MiB pinned. */
static void fill_context(void)
{
    CUDA_ARRAY_DESCRIPTOR shape = {
        .Width = 1024, .Height = 512, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    CUdeviceptr managed;
    CUarray array;
    void *host;

    allocate(8 * MiB);
    NEED_ROOM_FOR_MANAGED(cuMemGetInfo);
    OK(cuMemAllocManaged(&managed, 4 * MiB, CU_MEM_ATTACH_GLOBAL));
    OK(cuArrayCreate(&array, &shape));
    OK(cuMemAllocHost(&host, MiB));
}

static void destroy(void)
{
    CUcontext own;

    use_device(0);
    allocate(3 * MiB);
    OK(cuCtxCreate_v2(&own, 0, 0));
    fill_context();
    OK(cuCtxDestroy(own));
}

static void release_primary(void)
{
    use_device(0);
    use_device(0);
    fill_context();
    OK(cuDevicePrimaryCtxRelease(0));
    step("one_reference_left");
    OK(cuDevicePrimaryCtxRelease(0));
    step("released");
    use_device(0);
    allocate(5 * MiB);
}

static void reset(void)
{
    use_device(0);
    allocate(8 * MiB);
    allocate_async(MiB, NULL);
    new_handle(20 * MiB, on_device(0));
    OK(cuCtxSynchronize());
    OK(cuDevicePrimaryCtxReset(0));
}

static void reset_spares_other_contexts(void)
{
    CUcontext own;

    use_device(0);
    fill_context();
    OK(cuCtxCreate_v2(&own, 0, 0));
    allocate(3 * MiB);
    OK(cuDevicePrimaryCtxReset(0));
}

static void reset_another_device(void)
{
    use_device(1);
    allocate(8 * MiB);
    use_device(0);
    allocate(2 * MiB);
    OK(cuDevicePrimaryCtxReset(1));
}

/* As runtime 11 makes its first stream-ordered request. */
static void ask_before_it_is_started(void)
{
    CUdeviceptr address;

    use_device(0);
    OK(cuDevicePrimaryCtxRelease(0));
    EXPECT(cuMemAllocAsync(&address, MiB, NULL), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    use_device(0);
    allocate(2 * MiB);
}

MAIN(CASE(ask_before_it_is_started), CASE(destroy), CASE(release_primary), CASE(reset),
     CASE(reset_spares_other_contexts), CASE(reset_another_device))
