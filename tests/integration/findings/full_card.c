/* Calls that a full card refuses, and what their callers do next. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tests/support/case.h"

#define GiB (1024 * MiB)
#define REFUSED(call) EXPECT(call, CUDA_ERROR_OUT_OF_MEMORY)

static CUmodule module;
static CUkernel kernels[2];
static CUgraph graph;
static CUgraphExec exec;
static CUcontext context;
static CUdeviceptr block, addresses;
static CUmemGenericAllocationHandle handle;
static void *host;

static bool argument_has(const char *word)
{
    return strstr(case_argument, word);
}

/* Long enough for an alert, and with no last report. */
static void hang_if_asked(void)
{
    if (!argument_has("hang"))
        return;
    sleep(3);
    raise(SIGKILL);
}

static void first_context(void)
{
    OK(cuInit(0));
    errno = EDOM;
    if (argument_has("own"))
        REFUSED(cuCtxCreate(&context, NULL, 0, 2));
    else
        REFUSED(cuDevicePrimaryCtxRetain(&context, 2));
    EXPECT(errno, EDOM);
    OK(cuCtxGetCurrent(&context));
    REQUIRE(!context);
    hang_if_asked();
}

static void context_again_and_again(void)
{
    OK(cuInit(0));
    for (int i = 0; i < 200; i++)
        REFUSED(cuDevicePrimaryCtxRetain(&context, 0));
    if (argument_has("count")) {
        __typeof__(sim_nvml_read_log) *read_log =
            symbol_in("libnvidia-ml.so.1", "sim_nvml_read_log");

        printf("%lu\n", (unsigned long)read_log().listings);
    }
}

static void contexts_on_two_devices(void)
{
    first_context();
    REFUSED(cuDevicePrimaryCtxRetain(&context, 0));
    REFUSED(cuCtxCreate(&context, NULL, 0, 2));
}

/* Device 1 is refused. The argument says which device comes next, and whether it is used. */
static void context_then(void)
{
    if (argument_has("old"))
        use_device(0);
    OK(cuInit(0));
    SIM(sim_fail)("cuDevicePrimaryCtxRetain", 1, CUDA_ERROR_OUT_OF_MEMORY);
    REFUSED(cuDevicePrimaryCtxRetain(&context, 1));
    use_device(argument_has("same"));
    if (argument_has("used"))
        OK(cuMemFree(allocate(2 * MiB)));
}

static CUresult launch(void *kernel)
{
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

static CUresult injected(const char *symbol)
{
    static bool was_done;

    if (!was_done)
        SIM(sim_fail)(symbol, 1, CUDA_ERROR_OUT_OF_MEMORY);
    was_done = true;
    return CUDA_SUCCESS;
}

static CUresult create_pool(CUmemLocation location)
{
    CUmemoryPool pool;

    injected("cuMemPoolCreate");
    return cuMemPoolCreate(
        &pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location});
}

static CUresult attempt(void)
{
    CUmodule another;
    CUfunction function;
    CUgraphExec second;

    if (argument_has("cuModuleLoadData"))
        return cuModuleLoadData(&another, "image");
    if (argument_has("cuModuleGetFunction"))
        return cuModuleGetFunction(&function, module, "lazy");
    if (argument_has("cuKernelGetFunction"))
        return cuKernelGetFunction(&function, kernels[1]);
    if (argument_has("cuLaunchKernel"))
        return launch(kernels[1]);
    if (argument_has("cuGraphInstantiate"))
        return cuGraphInstantiate(&second, graph, 0);
    if (argument_has("cuGraphUpload"))
        return cuGraphUpload(exec, NULL);
    if (argument_has("cuGraphLaunch"))
        return cuGraphLaunch(exec, NULL);
    if (argument_has("cuMemPoolCreate"))
        return create_pool(on_device(0));
    if (argument_has("cuCtxSetLimit"))
        return cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 8192);
    if (argument_has("cuMemMap"))
        return injected("cuMemMap") ?: cuMemMap(addresses, 2 * MiB, 0, handle, 0);
    return injected("cuCtxSynchronize") ?: cuCtxSynchronize();
}

static void prepare(void)
{
    CUDA_MEM_ALLOC_NODE_PARAMS node = {
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device(0)},
        .bytesize = 64 * MiB};
    CUgraphNode alloc_node, free_node;
    CUgraph allocating;
    CUlibrary library;

    use_device(0);
    OK(cuModuleLoadData(&module, "first"));
    for (size_t i = 0; i < COUNT(kernels); i++) {
        OK(cuLibraryLoadData(&library, "code", NULL, NULL, 0, NULL, NULL, 0));
        OK(cuLibraryGetKernel(&kernels[i], library, i ? "late" : "early"));
    }
    OK(launch(kernels[0]));
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphCreate(&allocating, 0));
    OK(cuGraphAddMemAllocNode(&alloc_node, allocating, NULL, 0, &node));
    OK(cuGraphAddMemFreeNode(&free_node, allocating, &alloc_node, 1, node.dptr));
    OK(cuGraphInstantiate(&exec, allocating, 0));
    handle = new_handle(2 * MiB, on_device(0));
    addresses = reserve_addresses(2 * MiB);
}

/* The driver's own costs are whole pages here, so one block takes all that is left. */
static void when_full(void)
{
    size_t available, total;

    prepare();
    OK(cuMemGetInfo(&available, &total));
    block = allocate(available);
    REFUSED(attempt());
    OK(cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, MiB));
    OK(launch(kernels[0]));
    OK(cuMemFree(block));
    OK(cuMemFree(allocate(2 * MiB)));
    if (argument_has("again"))
        OK(attempt());
    OK(cuMemRelease(handle));
    if (argument_has("again") && argument_has("cuMemMap"))
        OK(cuMemUnmap(addresses, 2 * MiB));
}

static CUresult pin(size_t bytes)
{
    static char own[4096] __attribute__((aligned(4096)));
    CUmemAllocationProp physical = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_host()};
    CUmemPoolProps pooled = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_host()};
    CUmemoryPool pool;

    if (argument_has("cuMemHostAlloc"))
        return injected("cuMemHostAlloc") ?: cuMemHostAlloc(&host, bytes, 0);
    if (argument_has("cuMemAllocHost"))
        return injected("cuMemAllocHost_v2") ?: cuMemAllocHost(&host, bytes);
    if (argument_has("cuMemHostRegister"))
        return injected("cuMemHostRegister_v2") ?: cuMemHostRegister(own, bytes, 0);
    if (argument_has("cuMemCreate"))
        return injected("cuMemCreate") ?: cuMemCreate(&handle, bytes, &physical, 0);
    if (argument_has("cuMemPoolCreate"))
        return create_pool(on_host());
    OK(cuMemPoolCreate(&pool, &pooled));
    return injected("cuMemAllocFromPoolAsync")
               ?: cuMemAllocFromPoolAsync(&block, bytes, pool, NULL);
}

static void pinned(void)
{
    use_device(0);
    OK(cuMemAllocHost(&host, MiB));
    for (size_t bytes = 2 * GiB; pin(bytes) && argument_has("halve");)
        bytes /= 2;
    if (argument_has("device")) {
        sleep(2);
        REFUSED(cuMemAlloc(&block, MORE_THAN_ANY_DEVICE));
    }
    hang_if_asked();
}

static CUresult ask(size_t bytes)
{
    return cuMemAlloc(&block, bytes);
}

static void *allocate_beside(void *unused)
{
    OK(cuCtxSetCurrent(context));
    OK(cuMemFree(allocate(2 * MiB)));
    return unused;
}

/* As XLA's allocator: the first try on a line of its own, and none below what is needed. */
static bool back_off(size_t bytes, double ratio, size_t needed)
{
    CUresult result = ask(bytes);
    pthread_t thread;

    while (result && (bytes = (size_t)((double)bytes * ratio) & ~(size_t)255) >= needed) {
        if (argument_has("slow"))
            usleep(100 * 1000);
        if (argument_has("threads"))
            OK(pthread_create(&thread, NULL, allocate_beside, NULL) || pthread_join(thread, NULL));
        result = ask(bytes);
    }
    return !result;
}

/* The argument is the first size in GiB, and the ratio. */
static void shrinks(void)
{
    char *rest;
    size_t bytes = strtoul(case_argument, &rest, 10) * GiB;

    context = use_device(0);
    REQUIRE(back_off(bytes, strtod(rest, NULL), MiB));
    OK(cuMemFree(block));
    hang_if_asked();
}

static void shrinks_by_steps(void)
{
    use_device(0);
    for (size_t bytes = 30 * GiB; ask(bytes);)
        bytes -= 128 * MiB;
    OK(cuMemFree(block));
}

static void never_fits(void)
{
    use_device(0);
    REQUIRE(!back_off(40 * GiB, 0.9, 20 * GiB));
    OK(cuMemFree(allocate(12 * GiB)));
}

static void never_fits_then_fits(void)
{
    use_device(0);
    for (size_t needed = 20; needed; needed /= 10) {
        if (back_off(40 * GiB, 0.5, needed * GiB))
            OK(cuMemFree(block));
        OK(cuMemFree(allocate(2 * MiB)));
    }
}

/* The argument lists sizes in MiB, which one line asks for in turn. */
static void goes_on(void)
{
    use_device(0);
    for (char *at = (char *)case_argument; *at;) {
        if (!ask(strtoul(at, &at, 10) * MiB))
            OK(cuMemFree(block));
    }
}

static void *ask_for_half(void *unused)
{
    OK(cuCtxSetCurrent(context));
    ask(unused ? 20 * GiB : 10 * GiB);
    return unused;
}

static void another_thread_asks_for_less(void)
{
    pthread_t thread;

    context = use_device(0);
    for (int i = 0; i < 2; i++)
        OK(pthread_create(&thread, NULL, ask_for_half, i ? NULL : &thread) ||
           pthread_join(thread, NULL));
    OK(cuMemFree(block));
}

MAIN(CASE(first_context), CASE(context_again_and_again), CASE(contexts_on_two_devices),
     CASE(context_then), CASE(when_full), CASE(pinned), CASE(shrinks), CASE(shrinks_by_steps),
     CASE(never_fits), CASE(never_fits_then_fits), CASE(goes_on),
     CASE(another_thread_asks_for_less))
