/* The RAPIDS Memory Manager. Its pool is seen, but not the buffers in it. */
#include "tracker/analysis/framework.h"

static const struct framework rmm = {
    .library = {"rmm", .files = "librmm", .folders = "rmm librmm", .symbols = "_ZN3rmm"},
    .pool_switch = "rmm.reinitialize(pool_allocator=False)",
};
REGISTER(frameworks, rmm);
