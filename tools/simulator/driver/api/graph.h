/* Graphs and their memory. A node's address is fixed when it is added, and is backed from a launch
 * until a free. Nodes run in the order in which they were added. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_GRAPH_H
#define TOOLS_SIMULATOR_DRIVER_API_GRAPH_H

#include "tools/simulator/driver/state/block.h"

struct graph *graph_new(void);
void graph_delete(struct graph *graph);
CUresult graph_record(struct graph *graph, CUgraphNodeType type);
CUresult graph_record_alloc(struct graph *graph, struct device *device, uint64_t bytes,
                            CUdeviceptr *address);
CUresult graph_record_free(struct graph *graph, CUdeviceptr address);
void graph_block_free(struct block *block);

#endif
