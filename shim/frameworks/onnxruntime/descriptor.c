/* ONNX Runtime. Its arena is seen, but not the tensors in it. */
#include "tracker/analysis/framework.h"

static const struct framework onnxruntime = {
    .library = {"onnxruntime", .files = "libonnxruntime onnxruntime_pybind11_state",
                .folders = "onnxruntime", .symbols = "_ZN11onnxruntime"},
    .has_pool = true,
    .hidden_folders = LIST_OF("-packages/onnxruntime/"),
};
REGISTER(frameworks, onnxruntime);
