/* Jobs that make the driver take memory for itself. */
#include <unistd.h>

#include "tests/integration/nvml/watched.h"

enum {
    STEPS = 100
};

/* Each maker stores here, which keeps its call from becoming a jump that would leave no frame. */
static void *volatile made;
#define MAKER __attribute__((noinline)) static void *

/* Waits for a sample that began in the present state. It has ended once the next begins. */
static void settle(void)
{
    size_t available, total;
    uint64_t listings;
    void *pinned;

    OK(cuMemGetInfo(&available, &total));
    while (nvml_log().last_resident != total - available)
        usleep(1000);
    for (listings = nvml_log().listings; nvml_log().listings < listings + 2; usleep(100000)) {
        OK(cuMemAllocHost(&pinned, 1));
        OK(cuMemFreeHost(pinned));
    }
}

MAKER make_context(void)
{
    CUcontext context;

    OK(cuCtxCreate(&context,
#if CUDA_VERSION >= 13000
                   NULL,
#endif
                   0, 0));
    return made = context;
}

MAKER make_graph(void)
{
    CUgraph graph;
    CUgraphExec exec;

    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphDestroy(graph));
    return made = exec;
}

MAKER make_module(void)
{
    CUmodule module;

    OK(cuModuleLoadData(&module, "code"));
    return made = module;
}

MAKER make_library(void)
{
    CUlibrary library;

    OK(cuLibraryLoadData(&library, "code", NULL, NULL, 0, NULL, NULL, 0));
    return made = library;
}

MAKER make_kernel(CUlibrary library)
{
    CUkernel kernel;
    CUfunction function;

    OK(cuLibraryGetKernel(&kernel, library, "kernel"));
    OK(cuKernelGetFunction(&function, kernel));
    return made = function;
}

static void start(void)
{
    OK(cuInit(0));
    make_context();
    settle();
}

static void one_by_one(void)
{
    start();
    CUlibrary library = make_library();
    settle();
    make_kernel(library);
    settle();
    allocate(64 * MiB);
    CUgraphExec graph = make_graph();
    settle();
    step("made");
    OK(cuGraphExecDestroy(graph));
    OK(cuLibraryUnload(library));
    settle();
}

static void two_modules(void)
{
    start();
    CUmodule module = make_module();
    settle();
    make_module();
    settle();
    OK(cuModuleUnload(module));
    settle();
}

static void second_context(void)
{
    start();
    CUcontext first = made, second = make_context();
    settle();
    make_graph();
    settle();
    OK(cuCtxDestroy(second));
    OK(cuCtxSetCurrent(first));
    settle();
}

static void graph_each_step(void)
{
    void (*end_step)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "memtrack_step");

    start();
    for (int i = 0; i < STEPS; i++) {
        CUgraphExec graph = make_graph();

        if (strcmp(case_argument, "destroyed") == 0)
            OK(cuGraphExecDestroy(graph));
        end_step();
    }
    settle();
}

/* Outgrows the smallest trace. */
static void at_length(void)
{
    graph_each_step();
    for (size_t i = 0; i < 40000; i++)
        OK(cuMemFree(allocate(1 + i % 1000)));
}

/* Ends while NVML is stuck in its first answer. */
static void unsampled(void)
{
    OK(cuInit(0));
    make_context();
    while (!nvml_log().listings)
        usleep(1000);
    make_kernel(make_library());
    make_graph();
}

MAIN(CASE(one_by_one), CASE(two_modules), CASE(second_context), CASE(graph_each_step),
     CASE(at_length), CASE(unsampled))
