/* After a late start, the Python module lists what PyTorch's allocator has. These become the events
 * that its hooks would have sent, so that the frees find them. */
#include "shim/vendors/cuda/adoption.h"
#include "shim/core/export.h"
#include "shim/core/own_stack.h"
#include "shim/core/setup.h"
#include "shim/frameworks/pytorch/descriptor.h"
#include "shim/vendors/cuda/cuda.h"
#include "tracker/events/marks.h"

/* memtrack/_adoption.py has the same numbers and fields. */
enum sort {
    SEGMENT,
    PAGE, /* of an expandable segment */
    TENSOR,
    POOL_TENSOR,
    REST_OF_POOL
};

struct row {
    uint64_t sort, ordinal, address, size;
    uint64_t stream, graph, is_small; /* of a segment or a page */
};

struct listing {
    const struct row *rows;
    size_t gone, count;
    uint64_t in_pool[MAX_DEVICES];
};

static uint32_t stack_of_adopted(void)
{
    struct frame frame = {.function =
                              catalog_add_name(&session.catalog, "code before tracking began")};
    union {
        struct stack stack;
        char room[sizeof(struct stack) + sizeof(uint32_t)];
    } one = {{.owner = catalog_add_name(&session.catalog, pytorch.library.name), .count = 1}};

    one.stack.frames[0] = catalog_add_frame(&session.catalog, frame);
    return catalog_add_stack(&session.catalog, &one.stack);
}

static void adopt_segment(const struct row *row, struct event block)
{
    block.flags |= process_setup.settings.tensors ? FLAG_FRAMEWORK : 0;
    if (row->sort == PAGE)
        cuda_adopt_mapping(block);
    else
        cuda_adopt_block(block, (int)row->ordinal);
    session_publish(&(struct event){.type = EVENT_PLACE,
                                    .device = block.device,
                                    .address = row->address,
                                    .size = row->size,
                                    .stream = row->stream,
                                    .capture = (uint32_t)row->graph,
                                    .place_bits = PLACE_KNOWN | (row->graph ? PLACE_CAPTURED : 0) |
                                                  (row->is_small ? PLACE_SMALL : 0)});
}

static void adopt(struct listing *listing, const struct row *row, uint32_t stack)
{
    int device = cuda_device((int)row->ordinal);
    struct event event = {
        .type = EVENT_ALLOC,
        .device = (uint8_t)device,
        .address = row->address,
        .size = row->size,
        .stack = stack,
        .flags = FLAG_ADOPTED | FLAG_UNCOUNTED | CALLER_ALLOCATOR << CALLER_SHIFT,
    };

    if (device == NO_DEVICE)
        return;
    if (row->sort <= PAGE) {
        adopt_segment(row, event);
        return;
    }
    if (process_setup.settings.tensors) {
        event.marks = MARK_PRESENT;
        event.flags |= row->sort == TENSOR ? FLAG_FRAMEWORK : FLAG_TENSOR;
    }
    if (row->sort == POOL_TENSOR) {
        listing->in_pool[device] += cuda_adopt_pool_block(event, (int)row->ordinal) ? row->size : 0;
    } else if (row->sort == REST_OF_POOL) {
        cuda_adopt_rest_of_pools(event, (int)row->ordinal, listing->in_pool[device]);
    } else if (process_setup.settings.tensors) {
        event.type = EVENT_TENSOR;
        event.space = SPACE_FRAMEWORK_TENSORS;
        event.flags = FLAG_FRAMEWORK | FLAG_ADOPTED;
        session_publish(&event);
    }
}

static void withdraw(const struct row *row)
{
    if (row->sort == TENSOR)
        session_publish(&(struct event){.type = EVENT_TENSOR_FREE,
                                        .space = SPACE_FRAMEWORK_TENSORS,
                                        .address = row->address,
                                        .flags = FLAG_FRAMEWORK});
    else if (row->sort != REST_OF_POOL)
        cuda_withdraw(row->address, row->size, row->sort == PAGE);
}

static void adopt_all(void *argument)
{
    struct listing *listing = argument;
    uint32_t stack = stack_of_adopted();

    for (size_t i = 0; i < listing->count; i++) {
        if (i < listing->gone)
            withdraw(&listing->rows[i]);
        else
            adopt(listing, &listing->rows[i], stack);
    }
}

/* Segments come before their tensors. If another thread has got in between, it is called again: the
 * first `gone` rows are then those of the last call that are no longer there. */
EXPORT void memtrack_adopt(const struct row *rows, size_t gone, size_t count)
{
    if (count && session_start())
        run_on_own_stack(adopt_all, &(struct listing){rows, gone, count, {0}});
}

/* Around the adoption, since asking PyTorch about its pools would spoil a graph's capture. */
EXPORT void memtrack_relax(int begins)
{
    static struct relaxation relaxation; /* one thread adopts, once */

    if (begins)
        cuda_relax_begin(&relaxation);
    else
        cuda_relax_end(&relaxation);
}

EXPORT void memtrack_adoption_failed(const char *reason)
{
    note(NOTE_INEXACT, "PyTorch's earlier memory is not all counted: %s", reason);
}
