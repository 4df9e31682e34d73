/* TensorFlow, known only by its files. */
#include "tracker/analysis/framework.h"

static const struct framework tensorflow = {
    .library = {"tensorflow", .files = "libtensorflow _pywrap_tensorflow", .folders = "tensorflow",
                .symbols = "_ZN10tensorflow"},
    .has_pool = true,
    .pool_switch = "TF_GPU_ALLOCATOR=cuda_malloc_async",
    .hidden_folders = LIST_OF("-packages/tensorflow/", "-packages/keras/", "-packages/tf_keras/"),
};
REGISTER(frameworks, tensorflow);
