/* The RAPIDS Memory Manager. Its pool is seen, but not the buffers in it. */
#include "tracker/analysis/framework.h"

static const struct framework rmm = {
    /* Its pool is mostly templates, which are compiled into the libraries of RAPIDS. */
    .library = {"rmm", .files = "librmm libcudf libcuml libcugraph libcuvs libraft",
                .folders = "rmm librmm", .symbols = "_ZN3rmm"},
    .has_pool = true,
    .pool_switch = "rmm.reinitialize(pool_allocator=False)",
};
REGISTER(frameworks, rmm);
