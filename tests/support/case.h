/* What the test programs share. Each is run as `PROGRAM CASE [STEP]`: it runs one case and, given a
 * step, exits there, so that the report shows the state in the middle of the case. */
#ifndef TESTS_SUPPORT_CASE_H
#define TESTS_SUPPORT_CASE_H

#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/simulator/sim.h"

#define MiB ((size_t)1 << 20)
#define MORE_THAN_ANY_DEVICE ((size_t)1 << 44)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EXIT_SKIP 77

#define EXPECT(call, code) expect((long)(call), (long)(code), #call, __FILE__, __LINE__)
#define OK(call) EXPECT(call, 0)
#define REQUIRE(condition) EXPECT(!!(condition), 1)

/* More managed memory than the card has free can hang a GPU. `get_info` is either API's. */
#define NEED_ROOM_FOR_MANAGED(get_info)                                \
    do {                                                               \
        size_t free_bytes, total_bytes;                                \
        OK(get_info(&free_bytes, &total_bytes));                       \
        skip_unless(free_bytes > 256 * MiB, "needs more free memory"); \
    } while (0)

/* A control of the simulator. It is not linked, so that the program also loads on a real driver. */
#define SIM(control) ((__typeof__(control) *)driver_symbol(#control))

struct test_case {
    const char *name;
    void (*run)(void);
};

static const char *case_argument = "";

static inline void expect(long got, long wanted, const char *text, const char *file, int line)
{
    if (got == wanted)
        return;
    fprintf(stderr, "%s:%d: %s gave %ld, not %ld\n", file, line, text, got, wanted);
    exit(EXIT_FAILURE);
}

static inline void skip_unless(bool condition, const char *reason)
{
    if (condition)
        return;
    printf("%s\n", reason);
    exit(EXIT_SKIP);
}

static inline void step(const char *name)
{
    if (strcmp(name, case_argument) != 0)
        return;
    printf("stopped at %s\n", name);
    exit(EXIT_SUCCESS);
}

static inline void *symbol_in(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    REQUIRE(handle);
    void *symbol = dlsym(handle, name);
    REQUIRE(symbol);
    return symbol;
}

static inline void *driver_symbol(const char *name)
{
    return symbol_in("libcuda.so.1", name);
}

static inline CUcontext use_device(int ordinal)
{
    int count = 0;
    CUcontext context = NULL;

    OK(cuInit(0));
    OK(cuDeviceGetCount(&count));
    skip_unless(ordinal < count, "needs more devices");
    OK(cuDevicePrimaryCtxRetain(&context, ordinal));
    OK(cuCtxSetCurrent(context));
    return context;
}

static inline CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr address = 0;
    OK(cuMemAlloc(&address, bytes));
    return address;
}

static inline CUstream new_stream(void)
{
    CUstream stream = NULL;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static inline CUdeviceptr allocate_async(size_t bytes, CUstream stream)
{
    CUdeviceptr address = 0;
    OK(cuMemAllocAsync(&address, bytes, stream));
    return address;
}

static inline CUmemLocation on_device(int ordinal)
{
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal};
}

static inline CUmemLocation on_host(void)
{
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST_NUMA, .id = 0};
}

static inline CUmemGenericAllocationHandle new_handle(size_t bytes, CUmemLocation location)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
    CUmemGenericAllocationHandle handle = 0;
    OK(cuMemCreate(&handle, bytes, &properties, 0));
    return handle;
}

static inline CUdeviceptr reserve_addresses(size_t bytes)
{
    CUdeviceptr base = 0;
    OK(cuMemAddressReserve(&base, bytes, 0, 0, 0));
    return base;
}

static inline void *as_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

static inline int run_case(const struct test_case *cases, size_t count, int argc, char **argv)
{
    if (argc > 2)
        case_argument = argv[2];
    for (size_t i = 0; argc > 1 && i < count; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "%s: no such case\n", argv[0]);
    return 2;
}

#define CASE(function)      \
    {                       \
#function, function \
    }
#define MAIN(...)                                              \
    int main(int argc, char **argv)                            \
    {                                                          \
        static const struct test_case cases[] = {__VA_ARGS__}; \
        return run_case(cases, COUNT(cases), argc, argv);      \
    }

#endif
