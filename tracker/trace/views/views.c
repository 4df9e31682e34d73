#include "tracker/trace/views/views.h"

static const struct view_storage *const by_id[] = {
#define X(id, name) [id] = &name##_storage,
    DEVICE_VIEWS(X)
#undef X
};
_Static_assert(COUNT_OF(by_id) <= SECTION_TAGS, "a view's id is its tag");

void views_wire(struct section *section, struct report_device *device)
{
    for (unsigned id = 0; id < COUNT_OF(by_id); id++) {
        if (by_id[id])
            WIRE_SECTION(section, id, device, by_id[id]->wire);
    }
}

void views_visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    for (unsigned id = 0; id < COUNT_OF(by_id); id++) {
        if (by_id[id] && by_id[id]->visit_stacks)
            by_id[id]->visit_stacks(device, visit, argument);
    }
}

void views_shrink(struct report_device *device, size_t kept)
{
    for (unsigned id = 0; id < COUNT_OF(by_id); id++) {
        if (by_id[id] && by_id[id]->shrink)
            by_id[id]->shrink(device, kept);
    }
}
