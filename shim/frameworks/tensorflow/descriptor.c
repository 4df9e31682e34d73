/* TensorFlow. The hook in tensors.c sees inside its pool. */
#include "shim/frameworks/tensorflow/descriptor.h"

static const struct framework_advice advice = {
    .fragmented = "Try TF_GPU_ALLOCATOR=cuda_malloc_async, whose free pieces need not adjoin.",
    .empty_cache = "That pool is TensorFlow's: set TF_FORCE_GPU_ALLOW_GROWTH=true.",
    .own_limit = "TensorFlow's pool met the limit of its logical device",
    .own_limit_setting = "that device's memory_limit",
    .host_copy = ".numpy()",
};

const struct framework tensorflow_framework = {
    .library = {"tensorflow", .files = "libtensorflow _pywrap_tensorflow", .folders = "tensorflow",
                .symbols = "_ZN10tensorflow"},
    .has_pool = true,
    .pool_switch = "TF_GPU_ALLOCATOR=cuda_malloc_async",
    .headroom = UINT64_C(2) << 30,
    .hidden_folders = LIST_OF("-packages/tensorflow/", "-packages/keras/", "-packages/tf_keras/",
                              "-packages/optree/"),
    .advice = &advice,
};
REGISTER(frameworks, tensorflow_framework);
