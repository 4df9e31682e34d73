/* Launches for the flight recorder. Cases print the addresses that the test expects. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "shim/memtrack.h"
#include "tests/support/case.h"

#define PLANTED __attribute__((noinline, used))
#define GRID 1, 1, 1, 1, 1, 1, 0

struct view {
    uint64_t rows;
    CUdeviceptr data;
    void *on_host;
};

static CUfunction kernel(const char *name, unsigned first, unsigned second)
{
    return SIM(sim_kernel)(name, (unsigned[]){first, second, 0}, false);
}

static CUdeviceptr shown(CUdeviceptr address)
{
    printf("0x%llx\n", address);
    fflush(stdout);
    return address;
}

PLANTED static CUdeviceptr make_scratch(size_t bytes)
{
    return shown(allocate(bytes));
}

PLANTED static void scale(CUdeviceptr a, CUdeviceptr b, CUstream stream)
{
    OK(cuLaunchKernel(kernel("scale_kernel", 8, 8), GRID, stream, (void *[]){&a, &b}, NULL));
}

PLANTED static void pass_view(CUdeviceptr data)
{
    struct view view = {3, data, &view};
    int count = 7;

    OK(cuLaunchKernel(kernel("view_kernel", sizeof count, sizeof view), GRID, NULL,
                      (void *[]){&count, &view}, NULL));
}

PLANTED static void wait_for_fault(void)
{
    SIM(sim_fault)(CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static CUdeviceptr freed_scratch(void)
{
    CUdeviceptr scratch = make_scratch(3 * MiB);

    OK(cuMemFree(scratch));
    return scratch;
}

static void routes(void)
{
    CUdeviceptr data = make_scratch(MiB) + 256;
    CUstream stream = new_stream();
    CUlaunchConfig config = {.hStream = stream};
    struct {
        int count;
        CUdeviceptr data;
    } packed = {1, data};
    size_t size = sizeof packed;
    void *each[] = {&packed.count, &data};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    __typeof__(cuLaunchKernel) *per_thread = driver_symbol("cuLaunchKernel_ptsz");

    shown((uintptr_t)stream);
    OK(cuLaunchKernel(kernel("plain", 4, 8), GRID, stream, each, NULL));
    OK(cuLaunchKernel(kernel("packed", 4, 8), GRID, stream, NULL, extra));
    OK(cuLaunchKernelEx(&config, kernel("ex", 4, 8), each, NULL));
    OK(cuLaunchCooperativeKernel(kernel("cooperative", 4, 8), GRID, stream, each));
    OK(per_thread(kernel("per_thread", 4, 8), GRID, stream, each, NULL));
    OK(cuLaunchKernel(SIM(sim_kernel)("library", (unsigned[]){4, 8, 0}, true), GRID, stream, each,
                      NULL));
    EXPECT(cuLaunchKernelEx(NULL, kernel("refused", 4, 8), each, NULL), CUDA_ERROR_INVALID_VALUE);
}

static void old_driver(void)
{
    SIM(sim_fail)("cuFuncGetParamInfo", SIM_ALWAYS, CUDA_ERROR_NOT_FOUND);
    scale(make_scratch(MiB), 0, NULL);
}

static void freed(void)
{
    CUdeviceptr scratch = freed_scratch();

    for (volatile int i = 0; i < 1000; i++)
        scale(0, scratch + 512, NULL);
}

/* As when another process's memory has been mapped at the address. */
static void taken_over(void)
{
    void *(*unwrap)(void *) = dlsym(RTLD_DEFAULT, "memtrack_unwrap");
    __typeof__(cuMemAlloc) *untracked = unwrap(driver_symbol("cuMemAlloc_v2"));
    CUdeviceptr scratch = freed_scratch(), other;

    OK(untracked(&other, 3 * MiB));
    REQUIRE(other == scratch);
    scale(scratch, 0, NULL);
}

static void stale_member(void)
{
    pass_view(freed_scratch());
    step("no_fault");
    wait_for_fault();
    for (int i = 0; i < 100; i++)
        EXPECT(cuLaunchKernel(kernel("late", 0, 0), GRID, NULL, NULL, NULL),
               CUDA_ERROR_ILLEGAL_ADDRESS);
    raise(SIGKILL);
}

static void stale_member_long_done(void)
{
    pass_view(freed_scratch());
    OK(*case_argument ? cuStreamSynchronize(NULL) : cuCtxSynchronize());
    wait_for_fault();
}

static void end_of_a_smaller_tensor(void)
{
    CUdeviceptr arena = allocate(2 * MiB);

    memtrack_alloc("cuda", 0, as_pointer(arena), 8192);
    memtrack_free("cuda", 0, as_pointer(arena));
    memtrack_alloc("cuda", 0, as_pointer(arena), 512);
    scale(arena + 512, 0, NULL);
}

static void faulting_graph(void)
{
    SIM(sim_fail)("cuGraphLaunch", 1, CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuGraphLaunch(NULL, NULL), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void faulting_launch(void)
{
    SIM(sim_fail)("cuLaunchKernel", 1, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    REQUIRE(cuLaunchKernel(kernel("too_big", 0, 0), GRID, NULL, NULL, NULL));
    SIM(sim_fail)("cuLaunchKernel", 1, CUDA_ERROR_LAUNCH_FAILED);
    REQUIRE(cuLaunchKernel(kernel("faulty", 0, 0), GRID, NULL, NULL, NULL));
}

/* A reused address, the end of a tensor where a freed one began, and a launch that is only planned.
 */
static void innocent(void)
{
    CUdeviceptr gone = freed_scratch(), segment = make_scratch(3 * MiB);
    CUstream stream = new_stream();
    CUgraph graph;

    REQUIRE(gone == segment);
    scale(segment, 0, NULL);
    memtrack_alloc("cuda", 0, as_pointer(segment), 512);
    memtrack_alloc("cuda", 0, as_pointer(segment + 512), 512);
    memtrack_free("cuda", 0, as_pointer(segment + 512));
    scale(segment + 512, segment, NULL);
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    scale(segment + 512, 0, stream);
    OK(cuStreamEndCapture(stream, &graph));
    memtrack_alloc("cuda", 0, as_pointer(segment + 512), 1024);
    scale(segment + 512, 0, NULL);
}

static void *launch_own(void *buffer)
{
    char name[32];
    CUfunction function;

    use_device(0);
    snprintf(name, sizeof name, "%p", buffer);
    function = kernel(name, 8, 8);
    for (int i = 0; i < 20000; i++)
        OK(cuLaunchKernel(function, GRID, NULL, (void *[]){&buffer, &buffer}, NULL));
    return NULL;
}

static void threads(void)
{
    pthread_t all[4];

    for (size_t i = 0; i < COUNT(all); i++)
        OK(pthread_create(&all[i], NULL, launch_own, as_pointer(allocate(MiB))));
    for (size_t i = 0; i < COUNT(all); i++)
        OK(pthread_join(all[i], NULL));
}

static void operators(void)
{
    CUdeviceptr in = make_scratch(MiB), out = make_scratch(2 * MiB);
    struct memtrack_buffer buffers[] = {
        {sizeof *buffers, as_pointer(out), 300, MEMTRACK_OUTPUT},
        {sizeof *buffers, as_pointer(in), 100, MEMTRACK_INPUT},
        {sizeof *buffers, as_pointer(in + 512), 200, MEMTRACK_WORKSPACE},
    };

    for (int i = 0; i < 3; i++) {
        memtrack_op("MatMul", buffers, 3);
        memtrack_op("Relu", buffers, 1);
        if (!strcmp(case_argument, "marked")) {
            memtrack_op("Relu", buffers, 1);
            memtrack_step();
        }
    }
}

static void dies(void)
{
    scale(make_scratch(MiB), 0, NULL);
    raise((int)strtol(case_argument, NULL, 10));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(stale_member_long_done),
                                             CASE(end_of_a_smaller_tensor),
                                             CASE(faulting_graph),
                                             CASE(routes),
                                             CASE(old_driver),
                                             CASE(freed),
                                             CASE(taken_over),
                                             CASE(stale_member),
                                             CASE(faulting_launch),
                                             CASE(innocent),
                                             CASE(threads),
                                             CASE(operators),
                                             CASE(dies)};

    use_device(0);
    return run_case(cases, COUNT(cases), argc, argv);
}
