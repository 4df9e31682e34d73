/* MindSpore. The hook in tensors.c sees inside its pool for a GPU, but not the one for Ascend. */
#include "tracker/analysis/framework.h"

static const struct framework_advice advice = {
    .fragmented = "Create the tensors that last before those that do not, or let the pool grow in "
                  "larger blocks, with mindspore.runtime.set_memory(increase_size=...).",
    .stranded[STRANDED_UNKNOWN] = "MindSpore neither joins its blocks nor gives them back: let it "
                                  "take larger ones, with "
                                  "mindspore.runtime.set_memory(increase_size=...).",
    .empty_cache = "MindSpore keeps all that it has taken: give it less, with "
                   "mindspore.runtime.set_memory(max_size=...).",
    .own_limit = "MindSpore met the limit that mindspore.runtime.set_memory gave it",
    .own_limit_setting = "max_size",
    .host_copy = ".asnumpy()",
};

static const struct framework mindspore = {
    .library = {"mindspore", .files = "libmindspore", .folders = "mindspore"},
    .has_pool = true,
    .hidden_folders = LIST_OF("-packages/mindspore/"),
    .advice = &advice,
};
REGISTER(frameworks, mindspore);
