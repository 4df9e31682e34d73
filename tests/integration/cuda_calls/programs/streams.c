/* Captures on streams of another device than the current one. Device 0 is current throughout. */
#include "tests/support/case.h"

static CUstream stream_on(int ordinal)
{
    CUstream stream;

    use_device(ordinal);
    OK(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0));
    use_device(0);
    return stream;
}

static void launch_kernel(CUstream stream, CUdeviceptr block)
{
    CUfunction kernel = SIM(sim_kernel)("fill", (const unsigned[]){sizeof block, 0}, false);

    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&block}, NULL));
}

/* Two allocations, a launch and a free. */
static void work(CUstream stream)
{
    CUdeviceptr temporary = allocate_async(8 * MiB, stream);

    launch_kernel(stream, temporary);
    OK(cuMemFreeAsync(temporary, stream));
    allocate_async(4 * MiB, stream);
}

static void end_and_launch(CUstream stream)
{
    CUgraphExec executable;
    CUgraph graph;

    OK(cuStreamEndCapture(stream, &graph));
    EXPECT(SIM(sim_call_count)("cuStreamGetCtx"), 0);
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuGraphLaunch(executable, stream));
}

static void capture_on(CUstream stream)
{
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    work(stream);
    end_and_launch(stream);
}

static void other_device(void)
{
    capture_on(stream_on(1));
}

static void handle_used_again(void)
{
    CUstream first = stream_on(2);

    OK(cuStreamDestroy(first));
    REQUIRE(stream_on(1) == first);
    capture_on(first);
}

static void per_thread(void)
{
    use_device(0);
    capture_on(CU_STREAM_PER_THREAD);
}

/* The second stream joins the capture through an event. */
static void forked(void)
{
    CUstream joining = stream_on(1), origin = new_stream();
    CUevent fork, join;

    OK(cuEventCreate(&fork, 0));
    use_device(1);
    OK(cuEventCreate(&join, 0));
    use_device(0);
    OK(cuStreamBeginCapture(origin, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuEventRecord(fork, origin));
    OK(cuStreamWaitEvent(joining, fork, 0));
    work(joining);
    OK(cuEventRecord(join, joining));
    OK(cuStreamWaitEvent(origin, join, 0));
    end_and_launch(origin);
}

static void refused(void)
{
    CUstream stream = stream_on(1);
    CUdeviceptr address;

    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SIM(sim_fail)("cuMemAllocAsync", 1, CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(cuMemAllocAsync(&address, 8 * MiB, stream), CUDA_ERROR_OUT_OF_MEMORY);
    work(stream);
    end_and_launch(stream);
}

/* The library does not learn its device when it is made. */
static CUstream unseen_stream_on(int ordinal)
{
    CUstream stream;

    use_device(ordinal);
    SIM(sim_fail)("cuCtxGetDevice", SIM_ALWAYS, CUDA_ERROR_UNKNOWN);
    stream = new_stream();
    SIM(sim_fail)("cuCtxGetDevice", 0, 0);
    use_device(0);
    return stream;
}

static void unseen(void)
{
    capture_on(unseen_stream_on(0));
}

static void unseen_and_not_captured(void)
{
    CUdeviceptr address;

    EXPECT(cuMemAllocAsync(&address, MORE_THAN_ANY_DEVICE, unseen_stream_on(1)),
           CUDA_ERROR_OUT_OF_MEMORY);
}

MAIN(CASE(other_device), CASE(handle_used_again), CASE(per_thread), CASE(forked), CASE(refused),
     CASE(unseen), CASE(unseen_and_not_captured))
