/* Puts the library together: the one place where lower layers are handed what lies above them. */
#include "shim/core/wiring.h"

#include "shim/process/lifecycle.h"
#include "shim/process/load.h"
#include "shim/vendors/vendors.h"

#define X(name)                               \
    extern const struct vendor name##_vendor; \
    REGISTER(vendors, name##_vendor);
VENDORS(X)
#undef X

static const struct wiring functions = {
    .prepare_process = load_prepare,
    .take_last_sample = lifecycle_sample_devices,
    .prepare_session = lifecycle_prepare,
    .start_session = lifecycle_start,
    .retry_threads = lifecycle_retry_threads,
    .report = lifecycle_report,
};
REGISTER(wirings, functions);
