/* vLLM's allocator for its sleep mode, which provides PyTorch's segments. */
#include "tracker/analysis/framework.h"

static const struct framework vllm = {
    .allocator_files = LIST_OF("cumem_allocator"),
};
REGISTER(frameworks, vllm);
