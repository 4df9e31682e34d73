/* What came after CUDA 13.2. Device 0 is current, and the memory is on device 1. */
#include "tests/support/case.h"

/* Looked up as a runtime of this version would, so that the program loads on an older driver. */
#define NEWEST(name, symbol) ((__typeof__(symbol) *)look_up(#name))
#define ENDPOINT(name) NEWEST(cuLogicalEndpoint##name, cuLogicalEndpoint##name)

static void *look_up(const char *name)
{
    void *function = NULL;

    OK(cuGetProcAddress(name, &function, CUDA_VERSION, 0, NULL));
    REQUIRE(function);
    return function;
}

/* Read as an ordinal, neither id is 1. */
static CUmemLocation start(void)
{
    const char *type = getenv("TEST_LOCATION");

    use_device(0);
    if (type && !strcmp(type, "future"))
        return (CUmemLocation){.type = SIM_FUTURE_LOCATION_TYPE, .id = 1 << 16};
    if (type && !strcmp(type, "domain"))
        return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE_LOCALITY_DOMAIN,
                               .localized = {.deviceId = 1, .localityDomainId = 1}};
    return on_device(1);
}

static CUmemPoolProps pool_at(CUmemLocation location)
{
    return (CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
}

static void handle(void)
{
    CUmemLocation location = start();

    OK(cuMemRelease(new_handle(8 * MiB, location)));
    new_handle(4 * MiB, location);
}

static void handle_refused(void)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = start()};
    CUmemGenericAllocationHandle refused;

    EXPECT(cuMemCreate(&refused, 2048 * MiB, &properties, 0), CUDA_ERROR_OUT_OF_MEMORY);
}

static void pool(void)
{
    CUmemPoolProps properties = pool_at(start());
    CUmemoryPool made;
    CUdeviceptr address;

    OK(cuMemPoolCreate(&made, &properties));
    OK(cuMemAllocFromPoolAsync(&address, 4 * MiB, made, new_stream()));
}

static void graph(void)
{
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                                    .alloc = {.poolProps = pool_at(start()), .bytesize = 4 * MiB}};
    CUgraphExec executable;
    CUgraphNode node;
    CUgraph made;

    OK(cuGraphCreate(&made, 0));
    OK(NEWEST(cuGraphAddNode, cuGraphAddNode_v3)(&node, made, NULL, NULL, 0, &parameters));
    EXPECT(SIM(sim_call_count)("cuGraphAddNode_v3"), 1);
    OK(cuGraphInstantiateWithFlags(&executable, made, 0));
    OK(cuGraphLaunch(executable, new_stream()));
}

/* Unbinding another device's part of the object must leave this one bound. */
static void multicast(void)
{
    CUmemGenericAllocationHandle group, memory = new_handle(8 * MiB, start());
    CUmulticastObjectProp properties = {.numDevices = 2, .size = 8 * MiB};
    typedef CUresult first_form(CUmemGenericAllocationHandle, size_t, CUmemGenericAllocationHandle,
                                size_t, size_t, unsigned long long);

    OK(cuMulticastCreate(&group, &properties));
    OK(((first_form *)driver_symbol("cuMulticastBindMem"))(group, 0, memory, 0, 8 * MiB, 0));
    OK(cuMemRelease(memory));
    OK(cuMulticastUnbind(group, 0, 0, 8 * MiB));
}

static void endpoint(void)
{
    CUlogicalEndpointProp properties = {
        .type = CU_LOGICAL_ENDPOINT_TYPE_UNICAST, .unicast.device = 1, .size = 12 * MiB};
    CUmemLocation location = start();
    CUmemGenericAllocationHandle first = new_handle(8 * MiB, location);
    CUmemGenericAllocationHandle second = new_handle(4 * MiB, location);
    CUdeviceptr address = reserve_addresses(4 * MiB);

    OK(cuMemMap(address, 4 * MiB, 0, second, 0));
    OK(ENDPOINT(Create)(0, &properties));
    OK(ENDPOINT(BindMem)(0, 1, 0, first, 0, 8 * MiB, 0));
    OK(ENDPOINT(BindAddr)(0, 1, 8 * MiB, as_pointer(address), 4 * MiB, 0));
    OK(cuMemUnmap(address, 4 * MiB));
    OK(cuMemRelease(first));
    OK(cuMemRelease(second));
    step("released");
    OK(ENDPOINT(Unbind)(0, 1, 0, 8 * MiB));
    step("unbound");
    OK(ENDPOINT(Destroy)(0));
}

MAIN(CASE(handle), CASE(handle_refused), CASE(pool), CASE(graph), CASE(multicast), CASE(endpoint))
