/* Whether a device has roles worth showing. */
#ifndef TOOLS_COMMON_KNOWN_ROLES_H
#define TOOLS_COMMON_KNOWN_ROLES_H

#include "tracker/analysis/views/report_device.h"

static inline bool roles_are_known_at(const struct report_device *device, unsigned moment)
{
    struct role_sums sums = roles_at(device, moment);
    bool is_known = false;

    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++)
        is_known |= sums.bytes[role] != 0;
    return is_known;
}

static inline bool device_has_roles(const struct report_device *device)
{
    return roles_are_known_at(device, AT_ALLOCATED_PEAK) || roles_are_known_at(device, NOW);
}

#endif
