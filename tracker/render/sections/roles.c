/* A device's tensors by their role. */
#include "tracker/render/json_values.h"
#include "tracker/render/sections/section.h"

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    struct role_sums now = roles_at(device, NOW), at_peak = roles_at(device, AT_ALLOCATED_PEAK);

    (void)report;
    json_open(json, "roles", '[', JSON_LINES);
    for (enum role role = 0; role < ROLES; role++) {
        if (!roles_was_held(device, role))
            continue;
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", role_names[role]);
        json_number(json, "current", now.bytes[role]);
        json_write_bytes(json, "peak", roles_peak(device, role));
        json_number(json, "at_peak", at_peak.bytes[role]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_bool(json, "roles_inferred", true);
}

const struct report_section roles_section = {.device_json = write_json};
