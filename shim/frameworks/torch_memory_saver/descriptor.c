/* The library that pauses PyTorch's segments for SGLang and others. */
#include "tracker/analysis/framework.h"

static const struct framework torch_memory_saver = {
    .allocator_files = LIST_OF("torch_memory_saver"),
};
REGISTER(frameworks, torch_memory_saver);
