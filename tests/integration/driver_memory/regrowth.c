/* Loops over a pool's blocks. The argument is the number of rounds. */
#include "tests/support/case.h"

static CUstream stream;
static CUmemoryPool pool;

static long start(void)
{
    use_device(0);
    stream = new_stream();
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    return strtol(case_argument, NULL, 10);
}

static void keep_everything(void)
{
    OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
}

static void scratch(void)
{
    OK(cuMemFreeAsync(allocate_async(4 * MiB, stream), stream));
}

static void never_waits(void)
{
    for (long rounds = start(); rounds--;)
        scratch();
}

static void waits_but_keeps(void)
{
    long rounds = start();

    for (keep_everything(); rounds--;) {
        scratch();
        OK(cuStreamSynchronize(stream));
    }
}

static void waits_now_and_then(void)
{
    for (long rounds = start(); rounds--;) {
        scratch();
        if (rounds % 10 == 0)
            OK(cuStreamSynchronize(stream));
    }
}

/* The pool grows many times, but after only one trim. */
static void fills_twice(void)
{
    CUdeviceptr blocks[200];

    start();
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT(blocks); i++)
            blocks[i] = allocate_async(SIM_POOL_CHUNK, stream);
        for (size_t i = 0; i < COUNT(blocks); i++)
            OK(cuMemFreeAsync(blocks[i], stream));
        OK(cuStreamSynchronize(stream));
    }
}

/* One line grows two pools in turn, and only one of them has ever been trimmed. */
static void grows_two_pools(void)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = on_device(0)};
    long rounds = start();
    CUmemoryPool pools[2] = {pool};
    CUdeviceptr block;

    scratch();
    OK(cuStreamSynchronize(stream));
    OK(cuMemPoolCreate(&pools[1], &properties));
    for (volatile long i = 0; i < rounds; i++) {
        OK(cuMemAllocFromPoolAsync(&block, (size_t)(i / 2 + 1) * SIM_POOL_CHUNK, pools[i % 2],
                                   stream));
        OK(cuMemFreeAsync(block, stream));
    }
}

static void waits(void)
{
    for (long rounds = start(); rounds--;) {
        scratch();
        OK(cuStreamSynchronize(stream));
    }
}

/* The small block is served from what the large one made the pool take. */
static void waits_beside_a_served_block(void)
{
    for (long rounds = start(); rounds--;) {
        scratch();
        OK(cuMemFreeAsync(allocate_async(MiB, stream), stream));
        OK(cuStreamSynchronize(stream));
    }
}

static void trims(void)
{
    long rounds = start();

    for (keep_everything(); rounds--;) {
        scratch();
        OK(cuStreamSynchronize(stream));
        OK(cuMemPoolTrimTo(pool, 0));
    }
}

static void makes_a_pool_each_time(void)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = on_device(0)};

    for (long rounds = start(); rounds--;) {
        OK(cuMemPoolCreate(&pool, &properties));
        OK(cuDeviceSetMemPool(0, pool));
        scratch();
        OK(cuMemPoolDestroy(pool));
    }
}

static void launch(bool is_trimmed)
{
    long rounds = start();
    CUgraphExec executable;
    CUgraph graph;

    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    scratch();
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    while (rounds--) {
        OK(cuGraphLaunch(executable, stream));
        OK(cuStreamSynchronize(stream));
        if (is_trimmed)
            OK(cuDeviceGraphMemTrim(0));
    }
}

static void launches(void)
{
    launch(false);
}

static void launches_and_trims(void)
{
    launch(true);
}

MAIN(CASE(never_waits), CASE(waits_but_keeps), CASE(waits_now_and_then), CASE(fills_twice),
     CASE(grows_two_pools), CASE(waits), CASE(waits_beside_a_served_block), CASE(trims),
     CASE(makes_a_pool_each_time), CASE(launches), CASE(launches_and_trims))
