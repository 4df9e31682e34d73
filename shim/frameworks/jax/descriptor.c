/* JAX. The hook in plugin.c sees inside its pool. */
#include "shim/frameworks/jax/descriptor.h"

static const struct framework_advice advice = {
    .fragmented = "Try XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async, whose free pieces need not adjoin, "
                  "or a larger XLA_PYTHON_CLIENT_MEM_FRACTION.",
    .empty_cache = "That pool is JAX's: set XLA_PYTHON_CLIENT_PREALLOCATE=false, or a smaller "
                   "XLA_PYTHON_CLIENT_MEM_FRACTION.",
    .own_limit = "JAX's pool met the share of the device that it may take",
    .own_limit_setting = "XLA_PYTHON_CLIENT_MEM_FRACTION",
    .ask_for_less = "In a jitted step, try a smaller batch, jax.checkpoint or donate_argnums.",
    .host_copy = ".item() or jax.device_get()",
};

const struct framework jax = {
    .library = {"jax", .files = "libjax xla_cuda_plugin xla_rocm_plugin",
                .folders = "jaxlib jax_plugins jax_cuda12_plugin jax_cuda13_plugin",
                .symbols = "_ZN3jax"},
    .has_pool = true,
    .pool_switch = "XLA_PYTHON_CLIENT_ALLOCATOR=platform",
    .defers_errors = true,
    .hidden_folders = LIST_OF("-packages/jax/", "-packages/jaxlib/"),
    .advice = &advice,
};
REGISTER(frameworks, jax);
