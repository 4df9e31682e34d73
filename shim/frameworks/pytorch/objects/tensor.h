/* Reads a c10::TensorImpl where it lies. Releases move its members a little, so each reading is
 * checked, and what fails the check reads as absent. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_OBJECTS_TENSOR_H
#define SHIM_FRAMEWORKS_PYTORCH_OBJECTS_TENSOR_H

#include "shim/holders/graph/graph.h"
#include "tracker/base/buffer.h"

/* The TensorImpl of a Python tensor, or the StorageImpl of a storage. It may be NULL. */
const char *impl_of_object(const char *object);
const char *impl_of_vertex(const struct vertex *vertex);
/* Whether it is a live one. A thread that is freeing a tensor may have stopped for the
 * GIL, so a pointer that no Python object guards may dangle; this does not mind. */
bool tensor_is_readable(const char *impl, bool is_guarded);
/* Of a tensor or a storage. */
uint32_t impl_references(const char *impl);
/* These give NULL or 0 for none. */
const char *tensor_storage(const char *impl);
uint64_t storage_address(const char *storage);
bool tensor_was_changed(const struct vertex *tensor);
/* Shapes can be read once this has seen a readable one. */
void tensor_learn_layout(const char *object);
uint64_t tensor_write_shape(struct buffer *out, const struct vertex *tensor);

#endif
