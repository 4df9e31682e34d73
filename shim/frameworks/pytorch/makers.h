/* Tells from a stack's native frames which of a few of PyTorch's functions made a tensor. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_MAKERS_H
#define SHIM_FRAMEWORKS_PYTORCH_MAKERS_H

#include "shim/loader/objects/modules.h"
#include "tracker/events/catalog.h"

enum maker {
    MAKER_OTHER,
    MAKER_UNSEEN,       /* the stack has none of PyTorch's operations */
    MAKER_OF_WORKSPACE, /* cuBLAS's */
    MAKER_CONCATENATES,
    MAKER_AUTOCASTS,
    MAKER_LOADS, /* from a file */
    MAKER_COPIES /* to the device, or to another type */
};

/* For each module, once PyTorch is loaded. */
void makers_find(const struct module *module);
enum maker maker_of(const struct stack *stack);

#endif
