/* Remembers the hints of each stack of the job. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_HINTS_H
#define SHIM_FRAMEWORKS_PYTORCH_HINTS_H

#include "shim/frameworks/pytorch/stack_hints.h"

/* For the stack that the calling thread is in. */
unsigned hints_of_stack(uint32_t stack);

#endif
