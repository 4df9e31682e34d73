/* Jobs that meet a limit. All but `totals` expect one of CAP. */
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tests/support/case.h"

#define CAP (128 * MiB)
#define REFUSED(call) EXPECT(call, CUDA_ERROR_OUT_OF_MEMORY)

enum {
    THREADS = 8,
    ROUNDS = 200
};

static size_t available(void)
{
    size_t bytes, total;

    OK(cudaMemGetInfo(&bytes, &total));
    EXPECT(total, CAP);
    return bytes;
}

static void totals(void)
{
    for (int ordinal = 0; ordinal < 2; ordinal++) {
        size_t bytes, total, capacity;

        use_device(ordinal);
        OK(cuMemGetInfo(&bytes, &total));
        OK(cuDeviceTotalMem(&capacity, ordinal));
        EXPECT(capacity, total);
        REQUIRE(bytes <= total);
        printf("%zu\n", total);
    }
}

static void runtime(void)
{
    void *first, *second;

    OK(cudaMalloc(&first, 100 * MiB));
    EXPECT(available(), 28 * MiB);
    EXPECT(cudaMalloc(&second, 28 * MiB + 1), cudaErrorMemoryAllocation);
    EXPECT(cudaGetLastError(), cudaErrorMemoryAllocation);
    OK(cudaGetLastError());
    OK(cudaMalloc(&second, 28 * MiB));
    EXPECT(available(), 0);
    OK(cudaFree(first));
    OK(cudaMalloc(&first, 100 * MiB));
    EXPECT(SIM(sim_call_count)("cuMemAlloc_v2"), 3);
}

/* Asks for 16 MiB of each kind. */
static void ask_for_every_kind(CUresult expected)
{
    CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device(0)};
    CUDA_ARRAY_DESCRIPTOR flat = {2048, 2048, CU_AD_FORMAT_FLOAT, 1};
    CUDA_ARRAY3D_DESCRIPTOR solid = {256, 256, 64, CU_AD_FORMAT_FLOAT, 1, 0};
    CUmemGenericAllocationHandle handle;
    CUmipmappedArray mipmap;
    CUdeviceptr address;
    CUarray array;
    size_t pitch;

    EXPECT(cuMemAlloc(&address, 16 * MiB), expected);
    EXPECT(cuMemAllocManaged(&address, 16 * MiB, CU_MEM_ATTACH_GLOBAL), expected);
    EXPECT(cuMemAllocPitch(&address, &pitch, 600, 16384, 4), expected);
    EXPECT(cuArrayCreate(&array, &flat), expected);
    EXPECT(cuArray3DCreate(&array, &solid), expected);
    EXPECT(cuMipmappedArrayCreate(&mipmap, &solid, 1), expected);
    EXPECT(cuMemCreate(&handle, 16 * MiB, &where, 0), expected);
}

static void kinds(void)
{
    void *pinned;

    use_device(0);
    ask_for_every_kind(CUDA_SUCCESS);
    allocate(1);
    ask_for_every_kind(CUDA_ERROR_OUT_OF_MEMORY);
    allocate(16 * MiB - 1);
    OK(cuMemAllocHost(&pinned, 2 * CAP));
    new_handle(2 * CAP, on_host());
}

static void pools(void)
{
    CUdeviceptr address;
    CUmemoryPool pool;
    CUstream stream;

    use_device(0);
    stream = new_stream();
    allocate(CAP - 8 * MiB);
    REFUSED(cuMemAllocAsync(&address, 8 * MiB + 1, stream));
    allocate_async(8 * MiB, stream);
    EXPECT(available(), 0);
    REFUSED(cuMemAlloc(&address, 1));
    OK(cuDeviceGetMemPool(&pool, 0));
    REFUSED(cuMemAllocFromPoolAsync(&address, SIM_POOL_CHUNK - 8 * MiB + 1, pool, stream));
    allocate_async(SIM_POOL_CHUNK - 8 * MiB, stream);
    REFUSED(cuMemAllocAsync(&address, 1, stream));
}

static void graphs(void)
{
    CUgraphExec executable;
    CUdeviceptr filler;
    CUstream stream;
    CUgraph graph;

    use_device(0);
    stream = new_stream();
    filler = allocate(CAP);
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < 2; i++)
        OK(cuMemFreeAsync(allocate_async(CAP, stream), stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    REFUSED(cuGraphUpload(executable, stream));
    REFUSED(cuGraphLaunch(executable, stream));
    EXPECT(SIM(sim_call_count)("cuGraphLaunch"), 0);
    OK(cuMemFree(filler));
    for (int i = 0; i < 2; i++)
        OK(cuGraphLaunch(executable, stream));
}

static void *fail_slowly(void *unused)
{
    CUdeviceptr address;

    use_device(0);
    REFUSED(cuMemAlloc(&address, CAP));
    return unused;
}

/* Needs libslow.so. */
static void in_flight(void)
{
    const atomic_int *calls = dlsym(RTLD_DEFAULT, "slow_calls");
    pthread_t thread;

    use_device(0);
    OK(pthread_create(&thread, NULL, fail_slowly, NULL));
    while (!*calls)
        sched_yield();
    allocate(CAP);
    OK(pthread_join(thread, NULL));
}

static pthread_barrier_t barrier;
static atomic_int granted;

/* There is room for half of the threads, and in every round exactly half must get it. */
static void *contend(void *unused)
{
    use_device(0);
    for (int round = 1; round <= ROUNDS; round++) {
        CUdeviceptr address;
        bool won;

        pthread_barrier_wait(&barrier);
        won = cuMemAlloc(&address, CAP / (THREADS / 2)) == CUDA_SUCCESS;
        granted += won;
        pthread_barrier_wait(&barrier);
        EXPECT(granted, round * THREADS / 2);
        if (won)
            OK(cuMemFree(address));
    }
    return unused;
}

static void race(void)
{
    pthread_t threads[THREADS];

    OK(pthread_barrier_init(&barrier, NULL, THREADS));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, contend, NULL));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
}

MAIN(CASE(totals), CASE(runtime), CASE(kinds), CASE(pools), CASE(graphs), CASE(in_flight),
     CASE(race))
