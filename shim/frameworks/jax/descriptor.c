/* JAX. Its pool is seen, but not the arrays in it. */
#include "tracker/analysis/framework.h"

static const struct framework jax = {
    .library = {"jax", .files = "libjax xla_cuda_plugin",
                .folders = "jaxlib jax_plugins jax_cuda12_plugin jax_cuda13_plugin",
                .symbols = "_ZN3jax"},
    .has_pool = true,
    .pool_switch = "XLA_PYTHON_CLIENT_ALLOCATOR=platform",
    .hidden_folders = LIST_OF("-packages/jax/"),
};
REGISTER(frameworks, jax);
