/* The holders that a search found, in a summary. */
#include "tracker/trace/views/holder_names.h"
#include "tracker/trace/views/storage.h"

static void wire_holder(struct section *section, struct holder *holder)
{
    WIRE_SECTION(section, 1, &holder->names, wire_holder_names);
    WIRE(section, 2, holder->bytes);
    WIRE(section, 3, holder->tensors);
    WIRE(section, 4, holder->stack);
    WIRE(section, 5, holder->owner);
    WIRE_CHOICE(section, 6, holder->role, ROLES - 1);
    WIRE_UP_TO(section, 7, holder->is_kept, 1);
}

static void wire_view(struct section *section, struct report_device *device)
{
    struct holders *holders = &device->holders.found;

    WIRE_VECTOR(section, 1, &holders->rows, UINT16_MAX, wire_holder)
    WIRE_CHOICE(section, 2, holders->reason, SEARCH_ON_REQUEST);
    WIRE(section, 3, holders->time);
    WIRE(section, 4, holders->duration);
    WIRE(section, 5, holders->objects);
    WIRE_UP_TO(section, 6, holders->is_cut_short, 1);
    WIRE_UP_TO(section, 7, holders->lacks_graphs, 1);
    WIRE(section, 8, holders->gone);
}

static void visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    vector_each (holder, &device->holders.found.rows)
        visit(argument, holder->stack);
}

/* There are few, and they must add up, so only their stacks go. */
static void shrink(struct report_device *device, size_t kept)
{
    struct holders *holders = &device->holders.found;

    for (size_t i = kept; i < holders->rows.count; i++)
        holders->rows.items[i].stack = 0;
}

const struct view_storage holders_storage = {wire_view, visit_stacks, shrink};
