/* Paddle. Its pool is seen, but not the tensors in it. Its plug-in devices count as a vendor. */
#include "tracker/analysis/framework.h"

static const struct framework paddle = {
    /* shim/vendors/paddle/lookup.c knows a process with Paddle in it by this name. */
    .library = {"paddle", .files = "libpaddle libphi", .folders = "paddle",
                .symbols = "_ZN6paddle6memory _ZN6paddle8platform _ZN3phi8backends"},
    .has_pool = true,
    /* Not FLAGS_use_system_allocator, which takes 92% of a plug-in device in one block. */
    .pool_switch = "FLAGS_free_idle_chunk=1",
    .hidden_folders = LIST_OF("-packages/paddle/"),
    .rank_variables = LIST_OF("PADDLE_GLOBAL_RANK", "PADDLE_TRAINER_ID"),
};
REGISTER(frameworks, paddle);
