/* Each file registers its own handlers for fork, at file scope. They run in no set order, so one
 * must not read what another resets. Another of the parent's threads may have been changing a
 * table, so the child drops it and does not free it. */
#ifndef SHIM_CORE_FORK_H
#define SHIM_CORE_FORK_H

#include "shim/core/section.h"

typedef void fork_handler(void);

#define FORK_HANDLER(moment, function) \
    static fork_handler *const moment##_##function IN_SECTION(moment) = function

#define BEFORE_FORK(function) FORK_HANDLER(before_fork, function)
#define AFTER_FORK_IN_PARENT(function) FORK_HANDLER(after_fork_in_parent, function)
/* In the child. */
#define AFTER_FORK(function) FORK_HANDLER(after_fork, function)

#endif
