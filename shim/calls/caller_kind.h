/* What sort of code asked for memory, which decides the findings that it can get. */
#ifndef SHIM_CALLS_CALLER_KIND_H
#define SHIM_CALLS_CALLER_KIND_H

#include "tracker/events/event.h"

/* As flags for an allocation with this stack. */
uint16_t caller_kind_flags(uint32_t stack);

#endif
