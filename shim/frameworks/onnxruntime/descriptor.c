/* ONNX Runtime, known only by its files. */
#include "tracker/analysis/framework.h"

static const struct framework onnxruntime = {
    .allocator_files = LIST_OF("libonnxruntime"),
};
REGISTER(frameworks, onnxruntime);
