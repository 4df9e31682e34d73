/* What sort of code asked for memory, which decides the findings that it can get. */
#ifndef SHIM_CALLS_CALLER_KIND_H
#define SHIM_CALLS_CALLER_KIND_H

#include "shim/calls/allocator_hook.h"

/* Adds the caller's kind to the flags of a request that has its stack. Returns the hook of the
 * allocator that asked, or NULL. */
const struct allocator_hook *caller_kind_mark(struct event *request);

#endif
