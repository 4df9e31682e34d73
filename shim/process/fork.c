#include "shim/process/fork.h"

#include <pthread.h>

#include "shim/core/fork.h"

static void before(void)
{
    registry_each (handler, before_fork_handlers)
        (*handler)();
}

static void in_parent(void)
{
    registry_each (handler, parent_fork_handlers)
        (*handler)();
}

static void in_child(void)
{
    registry_each (handler, child_fork_handlers)
        (*handler)();
}

void fork_install_handlers(void)
{
    pthread_atfork(before, in_parent, in_child);
}
