#include "tracker/analysis/views/views.h"

#include "tracker/analysis/views/builder.h"

static const struct view_builder *const builders[] = {
#define X(id, name) &name##_builder,
    DEVICE_VIEWS(X)
#undef X
};

bool views_copy(struct report_device *row, const struct ledger *ledger, const struct device *device,
                uint8_t id)
{
    bool complete = true;

    for (size_t i = 0; i < COUNT_OF(builders); i++)
        complete &= builders[i]->copy(row, ledger, device, id);
    return complete;
}

void views_free(struct report_device *row)
{
    for (size_t i = 0; i < COUNT_OF(builders); i++) {
        if (builders[i]->free)
            builders[i]->free(row);
    }
}
