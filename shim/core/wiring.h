/* The functions that the lower layers are handed from above, by shim/process/wiring.c. They are
 * static data, since another library's constructor may call us before ours has run. Nothing on the
 * hot path goes through them. */
#ifndef SHIM_CORE_WIRING_H
#define SHIM_CORE_WIRING_H

#include <stdbool.h>

#include "tracker/base/registry.h"

/* Reach these through setup.h, exiting.h and session.h. */
struct wiring {
    void (*prepare_process)(void);
    void (*take_last_sample)(void);
    bool (*prepare_session)(void);
    bool (*start_session)(void);
    void (*retry_threads)(void);
    void (*report)(void);
};

REGISTRY(const struct wiring, wirings);

static inline const struct wiring *wiring(void)
{
    return registry_at(wirings, 0);
}

#endif
