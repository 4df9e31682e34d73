/* Tensors inside PyTorch's caching allocator. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_TENSORS_H
#define SHIM_FRAMEWORKS_PYTORCH_TENSORS_H

#include <stdbool.h>

#include "tracker/events/event.h"

/* Flags a request to the vendor that came from the allocator as a segment, or as one tensor. */
void pytorch_mark_request(struct event *event);
void pytorch_mark_free(struct event *event);
/* False only if the stack shows that a request to the allocator is for something else. */
bool pytorch_is_for_a_tensor(uint32_t stack);

#endif
