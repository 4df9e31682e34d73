/* The tensors by role, in a summary. */
#include "tracker/trace/views/storage.h"

static void wire_sums(struct section *section, struct role_sums *sums)
{
    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++)
        WIRE(section, role, sums->bytes[role]);
}

static void wire_view(struct section *section, struct report_device *device)
{
    struct roles_view *view = &device->roles;

    WIRE_SECTION(section, 1, &view->now, wire_sums);
    WIRE_SECTION(section, 2, &view->at_peak, wire_sums);
    WIRE_UP_TO(section, 3, view->recomputes, 1);
    WIRE_UP_TO(section, 4, view->gone, UINT32_MAX);
}

const struct view_storage roles_storage = {.wire = wire_view};
