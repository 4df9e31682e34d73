/* For programs that watch or steer the simulated NVML. */
#ifndef TESTS_INTEGRATION_NVML_WATCHED_H
#define TESTS_INTEGRATION_NVML_WATCHED_H

#include "tests/support/case.h"

#define NVML "libnvidia-ml.so.1"
#define SIM_NVML(control) ((__typeof__(control) *)symbol_in(NVML, #control))

static inline struct sim_nvml_log nvml_log(void)
{
    return SIM_NVML(sim_nvml_read_log)();
}

#endif
