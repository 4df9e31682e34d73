/* MindSpore, known only by its files. */
#include "tracker/analysis/framework.h"

static const struct framework mindspore = {
    .allocator_files = LIST_OF("libmindspore"),
};
REGISTER(frameworks, mindspore);
