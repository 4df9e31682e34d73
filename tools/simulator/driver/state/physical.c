#include "tools/simulator/driver/state/physical.h"

#include "tools/simulator/driver/state/books.h"

struct binding {
    struct object object;
    struct physical *group, *memory;
    uint64_t offset;
};

static struct object_class binding_class = {.size = sizeof(struct binding)};
static struct object_class physical_class = {.size = sizeof(struct physical)};

struct physical *physical_find(CUmemGenericAllocationHandle handle)
{
    struct physical *physical = object_find(&physical_class, (void *)handle);

    return physical && physical->references ? physical : NULL;
}

struct physical *physical_new(const CUmemAllocationProp *properties, uint64_t bytes)
{
    struct physical *physical = object_new(&physical_class);

    physical->properties = *properties;
    physical->device = device_or_null_at(&properties->location);
    physical->bytes = bytes;
    physical->references = 1;
    return physical;
}

void physical_delete_if_unused(struct physical *physical)
{
    if (physical->references || physical->mappings || physical->holds)
        return;
    if (physical->origin)
        physical_let_go(physical->origin);
    if (physical->multicast)
        multicast_unbind(physical, NULL, 0);
    books_refund(physical->device, physical->imported ? 0 : WHOLE, physical->bytes);
    object_delete(physical);
}

void physical_let_go(struct physical *physical)
{
    physical->holds--;
    physical_delete_if_unused(physical);
}

void multicast_bind(struct physical *group, struct physical *memory, uint64_t offset)
{
    struct binding *binding = object_new(&binding_class);
    *binding = (struct binding){binding->object, group, memory, offset};
    memory->holds++;
}

void multicast_unbind(const struct physical *group, const struct device *device, uint64_t offset)
{
    for (struct binding *binding = NULL; (binding = object_next(&binding_class, binding));) {
        if (binding->group == group &&
            (!device || (binding->memory->device == device && binding->offset == offset))) {
            object_delete(binding);
            physical_let_go(binding->memory);
        }
    }
}
