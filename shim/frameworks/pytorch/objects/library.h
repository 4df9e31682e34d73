/* What a search uses of PyTorch's libraries. Its Python API would run the job's modes and
 * subclasses, rebuild a view's node, and copy a copy-on-write tensor; these only read. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_OBJECTS_LIBRARY_H
#define SHIM_FRAMEWORKS_PYTORCH_OBJECTS_LIBRARY_H

#include <stdbool.h>

/* An at::Tensor is one pointer, to its TensorImpl, and is passed by reference. */
struct torch_library {
    const char *const *tensor_class, *const *storage_class;
    const char *function_class, *dtype_class;
    const char *const *(*grad)(const char *impl);
    bool (*is_view)(const char *const *tensor);
    const char *const *(*base)(const char *const *tensor);
    const char *const *(*autograd_meta)(const char *const *tensor);
    const char *(*node)(const char *const *tensor);
    const char *(*wrap_node)(const char *const *smart_pointer);
    bool (*is_node)(const char *object);
};

/* Good once torch_is_ready has been true. */
extern struct torch_library torch;

bool torch_is_ready(void);
void torch_listen_for_errors(void (*listener)(const char *error_class));

#endif
