/* TensorFlow, known only by its files. */
#include "tracker/analysis/framework.h"

static const struct framework tensorflow = {
    .allocator_files = LIST_OF("libtensorflow", "_pywrap_tensorflow"),
};
REGISTER(frameworks, tensorflow);
