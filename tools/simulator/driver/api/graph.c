#include "tools/simulator/driver/api/graph.h"

#include "tools/simulator/driver/api/stream.h"
#include "tools/simulator/driver/entry.h"
#include "tools/simulator/driver/state/overhead.h"
#include "tools/simulator/driver/state/pool.h"

enum {
    MOST_DEPENDENCIES = 8
};

struct node {
    struct object object;
    struct node *next;
    CUgraphNodeType type;
    struct block *block;
    CUmemLocation location; /* as it was given, if the node was added by hand */
    struct node *dependencies[MOST_DEPENDENCIES]; /* a captured node has the one before it */
};

/* An executable graph is a copy of the memory nodes, under a handle of another class. */
struct graph {
    struct object object;
    struct node *first, *last;
    bool auto_free;
};

static struct object_class node_class = {.size = sizeof(struct node)};
static struct object_class graph_class = {.size = sizeof(struct graph)};
static struct object_class executable_class = {.size = sizeof(struct graph)};
static struct pool graph_pools[SIM_MAX_DEVICES];

static struct pool *pool_of(struct device *device)
{
    graph_pools[device->ordinal].device = device;
    return &graph_pools[device->ordinal];
}

static void delete_if_unused(struct block *block)
{
    if (block->unbacked && !block->references)
        block_delete(block);
}

void graph_block_free(struct block *block)
{
    pool_give_back(pool_of(block->device), block->bytes);
    block->unbacked = true;
    delete_if_unused(block);
}

struct graph *graph_new(void)
{
    return object_new(&graph_class);
}

void graph_delete(struct graph *graph)
{
    for (struct node *node = graph->first; node; node = node->next) {
        if (node->block) {
            node->block->references--;
            delete_if_unused(node->block);
        }
        object_delete(node);
    }
    object_delete(graph);
}

static void append(struct graph *graph, CUgraphNodeType type, struct block *block)
{
    struct node *node = object_new(&node_class);

    node->type = type;
    node->block = block;
    node->dependencies[0] = graph->last;
    if (block)
        block->references++;
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
}

static bool has_node(const struct graph *graph, CUgraphNodeType type, const struct block *block)
{
    for (const struct node *node = graph->first; node; node = node->next)
        if (node->type == type && node->block == block)
            return true;
    return false;
}

CUresult graph_record(struct graph *graph, CUgraphNodeType type)
{
    append(graph, type, NULL);
    return CUDA_SUCCESS;
}

CUresult graph_record_alloc(struct graph *graph, struct device *device, uint64_t bytes,
                            CUdeviceptr *address)
{
    REQUIRE(device, NOT_SUPPORTED);
    CHECK(block_new(
        (struct block){.kind = BLOCK_GRAPH, .bytes = bytes, .device = device, .unbacked = true},
        address));
    append(graph, CU_GRAPH_NODE_TYPE_MEM_ALLOC, block_find(*address));
    return CUDA_SUCCESS;
}

CUresult graph_record_free(struct graph *graph, CUdeviceptr address)
{
    struct block *block = block_find(address);

    REQUIRE(block && block->kind == BLOCK_GRAPH, INVALID_VALUE);
    REQUIRE(!has_node(graph, CU_GRAPH_NODE_TYPE_MEM_FREE, block), INVALID_VALUE);
    append(graph, CU_GRAPH_NODE_TYPE_MEM_FREE, block);
    books_count_free(block->device);
    return CUDA_SUCCESS;
}

static CUresult add_node(CUgraphNode *node, CUgraph handle, const CUgraphNode *dependencies,
                         size_t count, CUgraphNodeParams *parameters)
{
    struct graph *graph = object_find(&graph_class, handle);
    struct device *device;

    REQUIRE(node && graph && parameters && (dependencies || !count), INVALID_VALUE);
    REQUIRE(count <= MOST_DEPENDENCIES, NOT_SUPPORTED);
    for (size_t i = 0; i < count; i++)
        REQUIRE(object_find(&node_class, dependencies[i]), INVALID_VALUE);
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        CHECK(device_at(&parameters->alloc.poolProps.location, &device));
        CHECK(books_count_request(device,
                                  graph_record_alloc(graph, device, parameters->alloc.bytesize,
                                                     &parameters->alloc.dptr)));
        graph->last->location = parameters->alloc.poolProps.location;
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        CHECK(graph_record_free(graph, parameters->free.dptr));
        break;
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return CUDA_ERROR_NOT_SUPPORTED;
    default:
        append(graph, parameters->type, NULL);
    }
    for (size_t i = 0; i < MOST_DEPENDENCIES; i++)
        graph->last->dependencies[i] = i < count ? (struct node *)dependencies[i] : NULL;
    return ANSWER(node, (CUgraphNode)graph->last);
}

CUresult cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *request)
{
    ENTER(cuGraphAddMemAllocNode, 11040, INITIALISED);
    REQUIRE(request, INVALID_VALUE);
    CUgraphNodeParams parameters = {
        .type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        .alloc = {.poolProps = request->poolProps, .bytesize = request->bytesize}};
    CHECK(add_node(node, graph, dependencies, count, &parameters));
    request->dptr = parameters.alloc.dptr;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemFreeNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                               size_t count, CUdeviceptr address)
{
    ENTER(cuGraphAddMemFreeNode, 11040, INITIALISED);
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .free.dptr = address};
    return add_node(node, graph, dependencies, count, &parameters);
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                             size_t count)
{
    ENTER(cuGraphAddEmptyNode, 10000, INITIALISED);
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_EMPTY};
    return add_node(node, graph, dependencies, count, &parameters);
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    ENTER(cuGraphGetNodes, 10000, INITIALISED);
    const struct graph *graph = object_find(&graph_class, handle);
    size_t found = 0;
    REQUIRE(graph && count, INVALID_VALUE);
    for (struct node *node = graph->first; node && (!nodes || found < *count); node = node->next) {
        if (nodes)
            nodes[found] = (CUgraphNode)node;
        found++;
    }
    for (size_t i = found; nodes && i < *count; i++)
        nodes[i] = NULL;
    return ANSWER(count, found);
}

static CUresult list_edges(CUgraph handle, CUgraphNode *from, CUgraphNode *to,
                           CUgraphEdgeData *data, size_t *count)
{
    const struct graph *graph = object_find(&graph_class, handle);
    size_t found = 0;

    REQUIRE(graph && count && !from == !to && (from || !data), INVALID_VALUE);
    for (struct node *node = graph->first; node; node = node->next) {
        for (size_t i = 0; i < MOST_DEPENDENCIES && node->dependencies[i]; i++) {
            if (from && found == *count)
                return CUDA_SUCCESS;
            if (from) {
                from[found] = (CUgraphNode)node->dependencies[i];
                to[found] = (CUgraphNode)node;
            }
            if (data)
                data[found] = (CUgraphEdgeData){0};
            found++;
        }
    }
    return ANSWER(count, found);
}

EXPORT(cuGraphGetEdges, 10000, INITIALISED,
       (CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count),
       list_edges(graph, from, to, NULL, count))
EXPORT(cuGraphGetEdges_v2, 12030, INITIALISED,
       (CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count),
       list_edges(graph, from, to, data, count))

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type)
{
    ENTER(cuGraphNodeGetType, 10000, INITIALISED);
    const struct node *node = object_find(&node_class, handle);
    REQUIRE(node, INVALID_VALUE);
    return ANSWER(type, node->type);
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *request)
{
    ENTER(cuGraphMemAllocNodeGetParams, 11040, INITIALISED);
    const struct node *node = object_find(&node_class, handle);
    REQUIRE(request && node && node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC, INVALID_VALUE);
    *request = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .poolProps.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE,
                               .id = node->block->device->ordinal},
        .bytesize = node->block->bytes,
        .dptr = node->block->range.start,
    };
    if (node->location.type)
        request->poolProps.location = node->location;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode handle, CUdeviceptr *address)
{
    ENTER(cuGraphMemFreeNodeGetParams, 11040, INITIALISED);
    const struct node *node = object_find(&node_class, handle);
    REQUIRE(node && node->type == CU_GRAPH_NODE_TYPE_MEM_FREE, INVALID_VALUE);
    return ANSWER(address, node->block->range.start);
}

static CUresult destroy(const struct object_class *class, void *handle)
{
    REQUIRE(object_find(class, handle), INVALID_VALUE);
    overhead_refund(handle);
    graph_delete(handle);
    return CUDA_SUCCESS;
}

static CUresult instantiate(CUgraphExec *result, CUgraph handle, unsigned long long flags)
{
    const struct graph *graph = object_find(&graph_class, handle);

    REQUIRE(result && graph, INVALID_VALUE);
    struct graph *executable = object_new(&executable_class);
    if (overhead_charge(context_current(), SIM_GRAPHS, executable) != CUDA_SUCCESS) {
        object_delete(executable);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    executable->auto_free = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    for (const struct node *node = graph->first; node; node = node->next)
        if (node->block)
            append(executable, node->type, node->block);
    return ANSWER(result, (CUgraphExec)executable);
}

/* Makes room on each device for the most that the graph has allocated at any one time. */
static CUresult make_room(const struct graph *executable)
{
    int64_t rise[SIM_MAX_DEVICES] = {0};

    for (const struct node *node = executable->first; node; node = node->next) {
        const struct block *block = node->block;
        int64_t *bytes = &rise[block->device->ordinal];
        if (node->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
            *bytes -= block->bytes;
        else if (block->unbacked)
            *bytes += block->bytes;
        if (*bytes > 0)
            CHECK(pool_make_room(pool_of(block->device), *bytes));
    }
    return CUDA_SUCCESS;
}

static CUresult upload(CUgraphExec handle, CUstream stream_handle)
{
    const struct graph *executable = object_find(&executable_class, handle);
    struct stream *stream;

    CHECK(stream_use_now(stream_handle, &stream));
    REQUIRE(executable, INVALID_VALUE);
    return make_room(executable);
}

static bool can_run(const struct graph *executable, const struct node *node)
{
    if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        return node->block->unbacked || executable->auto_free;
    return !node->block->unbacked ||
           has_node(executable, CU_GRAPH_NODE_TYPE_MEM_ALLOC, node->block);
}

static CUresult launch(CUgraphExec handle, CUstream stream_handle)
{
    const struct graph *executable = object_find(&executable_class, handle);
    struct stream *stream;

    CHECK(stream_use_now(stream_handle, &stream));
    REQUIRE(executable, INVALID_VALUE);
    for (const struct node *node = executable->first; node; node = node->next)
        REQUIRE(can_run(executable, node), INVALID_VALUE);
    for (const struct node *node = executable->first; node; node = node->next)
        if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && !node->block->unbacked)
            graph_block_free(node->block);
    CHECK(make_room(executable));
    for (const struct node *node = executable->first; node; node = node->next) {
        if (node->type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
            graph_block_free(node->block);
        } else {
            CHECK(pool_take(pool_of(node->block->device), node->block->bytes));
            node->block->unbacked = false;
        }
    }
    return CUDA_SUCCESS;
}

static CUresult instantiate_with(CUgraphExec *executable, CUgraph graph,
                                 CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    REQUIRE(parameters, INVALID_VALUE);
    parameters->hErrNode_out = NULL;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    CHECK(instantiate(executable, graph, parameters->flags));
    if (parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD)
        CHECK(upload(*executable, parameters->hUploadStream));
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return CUDA_SUCCESS;
}

static CUresult find_level(CUdevice device, CUgraphMem_attribute attribute,
                           struct sim_level **level, bool *is_peak)
{
    REQUIRE(device_find(device), INVALID_DEVICE);
    REQUIRE(attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, INVALID_VALUE);
    bool used = attribute == CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT ||
                attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH;
    *level = used ? &graph_pools[device].used : &graph_pools[device].reserved;
    *is_peak = attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ||
               attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    ENTER(cuDeviceGetGraphMemAttribute, 11040, INITIALISED);
    struct sim_level *level;
    bool is_peak;
    CHECK(find_level(device, attribute, &level, &is_peak));
    return ANSWER((cuuint64_t *)value, is_peak ? level->peak : level->current);
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    ENTER(cuDeviceSetGraphMemAttribute, 11040, UNSAFE);
    struct sim_level *level;
    bool is_peak;
    CHECK(find_level(device, attribute, &level, &is_peak));
    return is_peak ? pool_reset_peak(level, value) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    ENTER(cuDeviceGraphMemTrim, 11040, UNSAFE);
    REQUIRE(device_find(device), INVALID_DEVICE);
    pool_trim(pool_of(&devices[device]), 0);
    return CUDA_SUCCESS;
}

EXPORT(cuGraphCreate, 10000, INITIALISED, (CUgraph * graph, unsigned flags),
       ANSWER(graph, (CUgraph)graph_new()))
EXPORT(cuGraphDestroy, 10000, INITIALISED, (CUgraph graph), destroy(&graph_class, graph))
EXPORT(cuGraphExecDestroy, 10000, INITIALISED, (CUgraphExec executable),
       destroy(&executable_class, executable))
EXPORT(cuGraphAddNode, 12020, INITIALISED,
       (CUgraphNode * node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
        CUgraphNodeParams *parameters),
       add_node(node, graph, dependencies, count, parameters))
EXPORT(cuGraphAddNode_v2, 12030, INITIALISED,
       (CUgraphNode * node, CUgraph graph, const CUgraphNode *dependencies,
        const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *parameters),
       add_node(node, graph, dependencies, count, parameters))
EXPORT(cuGraphAddNode_v3, 13040, INITIALISED,
       (CUgraphNode * node, CUgraph graph, const CUgraphNode *dependencies,
        const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *parameters),
       add_node(node, graph, dependencies, count, parameters))
EXPORT(cuGraphInstantiate, 10000, CONTEXT,
       (CUgraphExec * executable, CUgraph graph, CUgraphNode *culprit, char *log, size_t size),
       instantiate(executable, graph, 0))
EXPORT(cuGraphInstantiate_v2, 11000, CONTEXT,
       (CUgraphExec * executable, CUgraph graph, CUgraphNode *culprit, char *log, size_t size),
       instantiate(executable, graph, 0))
EXPORT(cuGraphInstantiateWithFlags, 11040, CONTEXT,
       (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
       instantiate(executable, graph, flags))
EXPORT_TWINS(cuGraphInstantiateWithParams, _ptsz, 12000, CONTEXT,
             (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
             instantiate_with(executable, graph, parameters))
EXPORT_TWINS(cuGraphUpload, _ptsz, 11010, INITIALISED, (CUgraphExec executable, CUstream stream),
             upload(executable, stream))
EXPORT_TWINS(cuGraphLaunch, _ptsz, 10000, INITIALISED, (CUgraphExec executable, CUstream stream),
             launch(executable, stream))
