/* Each file registers its own handlers for fork, at file scope. They run in no set order, so one
 * must not read what another resets. Another of the parent's threads may have been changing a
 * table, so the child drops it and does not free it. */
#ifndef SHIM_CORE_FORK_H
#define SHIM_CORE_FORK_H

#include "tracker/base/registry.h"

typedef void fork_handler(void);

REGISTRY(fork_handler, before_fork_handlers);
REGISTRY(fork_handler, parent_fork_handlers);
REGISTRY(fork_handler, child_fork_handlers);

#define BEFORE_FORK(function) REGISTER(before_fork_handlers, function)
#define AFTER_FORK_IN_PARENT(function) REGISTER(parent_fork_handlers, function)
/* In the child. */
#define AFTER_FORK(function) REGISTER(child_fork_handlers, function)

#endif
