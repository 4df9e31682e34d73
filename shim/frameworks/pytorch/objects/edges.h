/* Adds what PyTorch's own objects refer to: a tensor its block, base, gradient and node, and a node
 * the next ones and what it has saved. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_OBJECTS_EDGES_H
#define SHIM_FRAMEWORKS_PYTORCH_OBJECTS_EDGES_H

#include "shim/holders/reader.h"

void edges_add(struct graph *graph, struct pause *pause);

#endif
