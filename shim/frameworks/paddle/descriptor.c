/* Paddle. The hook in tensors.c sees inside its pools. Its plug-in devices count as a vendor. */
#include "tracker/analysis/framework.h"

static const struct framework_advice advice = {
    .fragmented = "Create the tensors that last before those that do not, or set "
                  "FLAGS_free_idle_chunk=1, so that no small tensor pins a large chunk.",
    .stranded[STRANDED_UNKNOWN] =
        "Paddle keeps its idle chunks if a plug-in answers with an error, and those of a CUDA "
        "graph. Set FLAGS_free_when_no_cache_hit=1, or delete graphs that are done with.",
    .empty_cache = "Call paddle.device.empty_cache() just before it.",
    .own_limit = "Paddle met its own limit",
    .own_limit_setting = "FLAGS_gpu_memory_limit_mb",
    .host_copy = ".item() or .numpy()",
};

static const struct framework paddle = {
    /* shim/vendors/paddle/lookup.c knows a process with Paddle in it by this name. */
    .library = {"paddle", .files = "libpaddle libphi", .folders = "paddle",
                .symbols = "_ZN6paddle6memory _ZN6paddle8platform _ZN3phi8backends"},
    .has_pool = true,
    /* Not FLAGS_use_system_allocator, which takes 92% of a plug-in device in one block. */
    .pool_switch = "FLAGS_free_idle_chunk=1",
    .hidden_folders = LIST_OF("-packages/paddle/"),
    .rank_variables = LIST_OF("PADDLE_GLOBAL_RANK", "PADDLE_TRAINER_ID"),
    .advice = &advice,
};
REGISTER(frameworks, paddle);
