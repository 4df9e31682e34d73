/* Memory that graphs own. Each case starts with a plain block of 1 MiB, so that there is always a
 * report, and prints at each step what the driver says that graphs hold. */
#include <unistd.h>

#include "tests/support/case.h"

static CUstream stream;

static void start(void)
{
    use_device(0);
    allocate(MiB);
    stream = new_stream();
}

static void graph_step(const char *name)
{
    cuuint64_t held;

    if (strcmp(name, case_argument) != 0)
        return;
    OK(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &held));
    printf("%llu\n", (unsigned long long)held);
    step(name);
}

static void begin_capture(void)
{
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static CUgraph end_capture(void)
{
    CUgraph graph;
    OK(cuStreamEndCapture(stream, &graph));
    return graph;
}

/* The graph goes at once, as it does in PyTorch: only the executable is left to launch. */
static CUgraphExec instantiate(CUgraph graph, unsigned long long flags)
{
    CUgraphExec executable;
    OK(cuGraphInstantiateWithFlags(&executable, graph, flags));
    OK(cuGraphDestroy(graph));
    return executable;
}

static void launch(CUgraphExec executable, int times)
{
    for (int i = 0; i < times; i++) {
        OK(cuGraphLaunch(executable, stream));
        OK(cuStreamSynchronize(stream));
    }
}

static CUgraphExec capture_allocation(CUdeviceptr *block, unsigned long long flags)
{
    begin_capture();
    *block = allocate_async(8 * MiB, stream);
    return instantiate(end_capture(), flags);
}

/* TEST_FAILING lists the driver's functions that fail from now on. */
static void fail_queries(void)
{
    char *names = getenv("TEST_FAILING");

    for (char *name; names && (name = strsep(&names, " "));)
        SIM(sim_fail)(name, SIM_ALWAYS, CUDA_ERROR_UNKNOWN);
}

static void long_capture(void)
{
    start();
    fail_queries();
    begin_capture();
    OK(cuMemFreeAsync(allocate_async(8 * MiB, stream), stream));
    allocate_async(4 * MiB, stream);
    sleep(1);
    REQUIRE(end_capture());
}

static void temporary(void)
{
    start();
    begin_capture();
    OK(cuMemFreeAsync(allocate_async(8 * MiB, stream), stream));
    CUgraphExec executable = instantiate(end_capture(), 0);
    graph_step("instantiated");
    launch(executable, 3);
    graph_step("launched");
    OK(cuGraphExecDestroy(executable));
    OK(cuDeviceGraphMemTrim(0));
    graph_step("trimmed");
}

static void freed_outside(void)
{
    CUdeviceptr block;

    start();
    CUgraphExec executable = capture_allocation(&block, 0);
    launch(executable, 1);
    graph_step("launched");
    OK(cuMemFreeAsync(block, stream));
    graph_step("freed");
    launch(executable, 1);
    OK(cuGraphExecDestroy(executable));
    OK(cuDeviceGraphMemTrim(0));
    graph_step("outlived_its_graph");
    OK(cuMemFree(block));
    OK(cuDeviceGraphMemTrim(0));
    graph_step("trimmed");
}

static void freed_by_another_graph(void)
{
    CUdeviceptr block;

    start();
    launch(capture_allocation(&block, 0), 1);
    begin_capture();
    OK(cuMemFreeAsync(block, stream));
    CUgraphExec freeing = instantiate(end_capture(), 0);
    graph_step("free_captured");
    launch(freeing, 1);
    graph_step("free_launched");
}

static void auto_free(void)
{
    CUdeviceptr block;

    start();
    launch(capture_allocation(&block, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH), 3);
    graph_step("launched");
}

static void explicit_nodes(void)
{
    CUDA_MEM_ALLOC_NODE_PARAMS temporary_block = {
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device(0)},
        .bytesize = 8 * MiB};
    CUDA_MEM_ALLOC_NODE_PARAMS kept_block = temporary_block;
    CUgraphNode nodes[3];
    CUgraph graph;

    start();
    kept_block.bytesize = 4 * MiB;
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddMemAllocNode(&nodes[0], graph, NULL, 0, &temporary_block));
    OK(cuGraphAddMemAllocNode(&nodes[1], graph, &nodes[0], 1, &kept_block));
    OK(cuGraphAddMemFreeNode(&nodes[2], graph, &nodes[1], 1, temporary_block.dptr));
    CUgraphExec executable = instantiate(graph, 0);
    graph_step("instantiated");
    launch(executable, 1);
    graph_step("launched");
}

/* Allocates and frees, after `count` nodes. Returns the free. */
static CUgraphNode add_temporary(CUgraph graph, size_t bytes, const CUgraphNode *after,
                                 size_t count)
{
    CUDA_MEM_ALLOC_NODE_PARAMS block = {
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device(0)},
        .bytesize = bytes};
    CUgraphNode allocation, release;

    OK(cuGraphAddMemAllocNode(&allocation, graph, after, count, &block));
    OK(cuGraphAddMemFreeNode(&release, graph, &allocation, 1, block.dptr));
    return release;
}

/* Two branches with 8 MiB each, and after both a block of `last` bytes. */
static void fork_and_join(size_t last)
{
    CUgraphNode ends[2];
    CUgraph graph;

    start();
    OK(cuGraphCreate(&graph, 0));
    for (size_t i = 0; i < COUNT(ends); i++)
        ends[i] = add_temporary(graph, 8 * MiB, NULL, 0);
    add_temporary(graph, last, ends, COUNT(ends));
    CUgraphExec executable = instantiate(graph, 0);
    graph_step("instantiated");
    launch(executable, 1);
    graph_step("launched");
}

static void branches_make_the_peak(void)
{
    fork_and_join(15 * MiB);
}

static void branches_stay_below_it(void)
{
    fork_and_join(16 * MiB);
}

static void one_after_another(void)
{
    start();
    begin_capture();
    for (int i = 0; i < 3; i++)
        OK(cuMemFreeAsync(allocate_async(8 * MiB, stream), stream));
    launch(instantiate(end_capture(), 0), 1);
    graph_step("launched");
}

MAIN(CASE(long_capture), CASE(temporary), CASE(freed_outside), CASE(freed_by_another_graph),
     CASE(auto_free), CASE(explicit_nodes), CASE(branches_make_the_peak),
     CASE(branches_stay_below_it), CASE(one_after_another))
