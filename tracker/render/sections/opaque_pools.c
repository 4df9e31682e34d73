/* The pools that do not tell what is in them. The text has them in its breakdown. */
#include "tracker/analysis/opaque_pools.h"
#include "tracker/analysis/shares.h"
#include "tracker/render/sections/section.h"

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    json_open(json, "opaque_pools", '[', JSON_LINES);
    vector_each (owner, &device->owners) {
        const char *name = owner_name(report->catalog, owner->name);
        const struct framework *framework = opaque_framework_of(name);
        uint64_t now = framework ? opaque_bytes(device, owner->name, NOW) : 0;
        uint64_t at_peak = framework ? opaque_bytes(device, owner->name, AT_ALLOCATED_PEAK) : 0;

        if (!framework || (!now && !at_peak))
            continue;
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", name);
        json_number(json, "current", now);
        json_number(json, "at_peak", at_peak);
        json_string(json, "switch", framework->pool_switch);
        json_close(json, '}');
    }
    json_close(json, ']');
}

const struct report_section opaque_pools_section = {.device_json = write_json};
