/* Tells from a stack's native frames which of a few of PyTorch's functions made a tensor. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_MAKERS_H
#define SHIM_FRAMEWORKS_PYTORCH_MAKERS_H

#include "shim/frameworks/pytorch/stack_hints.h"
#include "shim/loader/objects/modules.h"

/* For each module, once PyTorch is loaded. */
void makers_find(const struct module *module);
enum maker maker_of(const struct stack *stack);

#endif
