/* What the names of ggml's tensors say of the buffer that is being made for them. */
#ifndef SHIM_FRAMEWORKS_LLAMA_CPP_TENSOR_NAMES_H
#define SHIM_FRAMEWORKS_LLAMA_CPP_TENSOR_NAMES_H

#include "tracker/events/marks.h"

/* HINT_NONE unless this thread is allocating for a set of tensors, most of which have one role. */
enum hint tensor_names_hint(void);

#endif
