/* Tells cuBLAS's workspaces from tensors. PyTorch may keep one for each thread until it exits, so
 * by its lifetime one looks like a weight or a gradient. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_WORKSPACES_H
#define SHIM_FRAMEWORKS_PYTORCH_WORKSPACES_H

#include "shim/loader/objects/modules.h"
#include "tracker/events/catalog.h"

/* Call it with each loaded object before the first tensor. */
void workspaces_find_makers(const struct module *module);
bool workspaces_made_by(const struct stack *stack);

#endif
