/* PyTorch's allocator for Ascend, whose tensors are not seen. */
#include "tracker/analysis/framework.h"

static const struct framework torch_npu = {
    .allocator_files = LIST_OF("libtorch_npu"),
    .has_pool = true,
};
REGISTER(frameworks, torch_npu);
