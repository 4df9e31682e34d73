/* MindSpore. Its pool is seen, but not the tensors in it. */
#include "tracker/analysis/framework.h"

static const struct framework mindspore = {
    .allocator_files = LIST_OF("libmindspore"),
    .has_pool = true,
};
REGISTER(frameworks, mindspore);
