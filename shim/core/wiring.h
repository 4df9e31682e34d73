/* All that the lower layers are handed from above. shim/process/wiring.c fills it in. Nothing
 * on the hot path goes through it. */
#ifndef SHIM_CORE_WIRING_H
#define SHIM_CORE_WIRING_H

#include <stdbool.h>

#include "shim/core/section.h"

struct wiring {
    const struct vendor *const *vendors; /* ends with NULL */
    /* Reach these through setup.h, exiting.h and session.h. */
    void (*prepare_process)(void);
    void (*take_last_sample)(void);
    bool (*prepare_session)(void);
    bool (*start_session)(void);
    void (*retry_threads)(void);
    void (*report)(void);
};

extern const struct wiring wiring SECTION_START(wiring);

#endif
