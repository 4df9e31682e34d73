/* Stream-ordered allocation. */
#include "tests/support/case.h"

static CUmemoryPool new_pool(CUmemLocation location)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
    CUmemoryPool pool;
    OK(cuMemPoolCreate(&pool, &properties));
    return pool;
}

static CUmemoryPool keeping_everything(CUmemoryPool pool)
{
    cuuint64_t threshold = UINT64_MAX;
    OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    return pool;
}

static CUdeviceptr allocate_from(CUmemoryPool pool, size_t bytes, CUstream stream)
{
    CUdeviceptr address;
    OK(cuMemAllocFromPoolAsync(&address, bytes, pool, stream));
    return address;
}

static void reuse_then_trim(void)
{
    CUmemoryPool pool;

    use_device(0);
    CUstream stream = new_stream();
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    keeping_everything(pool);
    for (int i = 0; i < 1000; i++)
        OK(cuMemFreeAsync(allocate_async(MiB, stream), stream));
    OK(cuStreamSynchronize(stream));
    step("kept");
    OK(cuMemPoolTrimTo(pool, 0));
}

/* The argument names the wait that lets the pool shrink. */
static void shrink(void)
{
    CUevent event;

    use_device(0);
    CUstream stream = new_stream();
    OK(cuMemFreeAsync(allocate_async(40 * MiB, stream), stream));
    step("no_wait");
    if (strcmp(case_argument, "stream") == 0) {
        OK(cuStreamSynchronize(stream));
    } else if (strcmp(case_argument, "event") == 0) {
        OK(cuEventCreate(&event, 0));
        OK(cuEventRecord(event, stream));
        OK(cuEventSynchronize(event));
    } else {
        OK(cuCtxSynchronize());
    }
    printf("stopped at %s\n", case_argument);
}

static void created(void)
{
    use_device(0);
    CUstream stream = new_stream();
    CUmemoryPool pool = keeping_everything(new_pool(on_device(0)));
    allocate_async(MiB, stream);
    CUdeviceptr block = allocate_from(pool, 2 * MiB, stream);
    step("live");
    OK(cuMemFreeAsync(block, stream));
    OK(cuStreamSynchronize(stream));
    step("freed");
    OK(cuMemPoolDestroy(pool));
    OK(cuStreamSynchronize(stream));
}

static void made_current(void)
{
    use_device(0);
    CUmemoryPool pool = new_pool(on_device(0));
    allocate_async(MiB, NULL);
    OK(cuDeviceSetMemPool(0, pool));
    allocate_async(2 * MiB, NULL);
}

static void destroy_deferred(void)
{
    use_device(0);
    CUstream stream = new_stream();
    CUmemoryPool pool = new_pool(on_device(0));
    CUdeviceptr first = allocate_from(pool, MiB, stream);
    CUdeviceptr second = allocate_from(pool, 2 * MiB, stream);
    OK(cuMemPoolDestroy(pool));
    OK(cuMemFreeAsync(first, stream));
    OK(cuStreamSynchronize(stream));
    step("one_block_left");
    OK(cuMemFreeAsync(second, stream));
    OK(cuStreamSynchronize(stream));
}

static void host(void)
{
    use_device(0);
    CUstream stream = new_stream();
    CUmemoryPool pool = new_pool(on_host());
    CUdeviceptr block = allocate_from(pool, 32 * MiB, stream);
    step("live");
    OK(cuMemFreeAsync(block, stream));
    OK(cuStreamSynchronize(stream));
}

static void stream_of_another_device(void)
{
    use_device(1);
    CUstream remote = new_stream();
    use_device(0);
    allocate(2 * MiB);
    CUdeviceptr block = allocate_async(MiB, remote);
    step("live");
    OK(cuMemFreeAsync(block, remote));
    OK(cuStreamSynchronize(remote));
}

static void pool_of_another_device(void)
{
    use_device(1);
    CUmemoryPool remote = new_pool(on_device(1));
    use_device(0);
    allocate(2 * MiB);
    allocate_from(remote, MiB, new_stream());
}

MAIN(CASE(reuse_then_trim), CASE(shrink), CASE(created), CASE(made_current), CASE(destroy_deferred),
     CASE(host), CASE(stream_of_another_device), CASE(pool_of_another_device))
