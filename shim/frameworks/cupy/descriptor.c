/* CuPy. Its pool is seen, but not the arrays in it. */
#include "tracker/analysis/framework.h"

static const struct framework cupy = {
    .library = {"cupy", .files = "libcupy", .folders = "cupy cupyx cupy_backends",
                .symbols = "__pyx_f_4cupy_ __pyx_f_13cupy_backends_"},
    .has_pool = true,
    .pool_switch = "cupy.cuda.set_allocator(None)",
    .hidden_folders = LIST_OF("-packages/cupy/", "-packages/cupyx/"),
};
REGISTER(frameworks, cupy);
