/* What a framework adds to a search: it alone knows its tensors, models and graphs. */
#ifndef SHIM_HOLDERS_READER_H
#define SHIM_HOLDERS_READER_H

#include "shim/holders/graph/graph.h"
#include "shim/holders/python/pause.h"
#include "tracker/base/buffer.h"
#include "tracker/base/registry.h"

struct object_reader {
    /* These need no GIL. Whether its Python side is loaded, and can be read. */
    bool (*is_ready)(void);
    /* From now on, `listener` is called just before Python hears of one of its errors, with the
     * GIL and with none of its locks. */
    void (*listen_for_errors)(void (*listener)(const char *error_class));
    /* Whether the caller is running a node of a backward pass. */
    bool (*is_inside_pass)(void);

    /* The rest are called while the heap is paused, and this one first, with no graph. Whether a
     * backward pass may be changing graphs and gradients; it is asked again before they are read.
     */
    bool (*is_in_backward)(const struct graph *graph);
    /* VERTEX_INSTANCE for one that is not its own. It goes by the class alone. */
    enum vertex_kind (*kind_of)(const char *object);
    /* One whose objects hold tensors, and which the collector does not track; or NULL. */
    const char *(*untracked_class)(void);
    /* Adds what its tensors refer to, and says who owns them and what their roles are. */
    void (*read_tensors)(struct graph *graph, struct pause *pause);
    /* Gives roles to the blocks of one. */
    void (*read_optimizer)(struct graph *graph, const char *optimizer);
    /* Whether it has been changed in place since it was made. */
    bool (*was_changed)(const struct vertex *tensor);
    /* "float32[16, 128]", or nothing. Returns the bytes of that shape, or 0. */
    uint64_t (*write_shape)(struct buffer *out, const struct vertex *tensor);
};

REGISTRY(const struct object_reader, object_readers);

#endif
