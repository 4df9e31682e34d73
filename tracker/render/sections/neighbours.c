/* What other processes held of a device. */
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/base/units.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/section.h"

enum {
    PART_WORTH_TELLING = 10 /* of the device */
};

static bool verdict_blames_them(const struct report *report, const struct report_device *device)
{
    const struct finding *fatal = oom_fatal(report);

    return fatal && fatal->backend == device->backend && fatal->index == device->index &&
           oom_cause_of(fatal) == OOM_BY_NEIGHBOUR;
}

static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    uint64_t others = device->usage.others;

    if (device->capacity && others >= device->capacity / PART_WORTH_TELLING &&
        !verdict_blames_them(report, device))
        printer_format(printer, "  Other processes held up to %s of this device (%u%%).\n",
                       format_size(others).text, percentage(others, device->capacity));
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    (void)report;
    json_write_bytes(json, "other_processes",
                     device->usage.others_are_known ? device->usage.others : UNKNOWN);
}

const struct report_section neighbours_section = {.device_text = write_text,
                                                  .device_json = write_json};
