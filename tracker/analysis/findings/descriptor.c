#include "tracker/analysis/findings/descriptor.h"

#include "tracker/analysis/labels.h"

void finding_write_site(struct buffer *out, const struct report *report, uint32_t stack,
                        uint32_t owner)
{
    struct label label;

    (report->shows_native_lines ? label_of : label_as_recorded)(
        &label, report->catalog, stack,
        owner ? owner : catalog_stack(report->catalog, stack)->owner);
    buffer_format(out, *label.place ? "%s (%s)" : "%s", label.what, label.place);
}

void finding_write_holder_json(struct json *json, const struct report *report,
                               const struct finding *finding)
{
    json_string(json, "holder", catalog_name(report->catalog, finding->holder.path));
}

void finding_write_device(struct buffer *out, const struct report *report,
                          const struct finding *finding)
{
    const char *backend = catalog_name(report->catalog, finding->backend);

    buffer_add_text(out, backend ? backend : "the device");
    if (finding->index >= 0)
        buffer_format(out, ":%d", finding->index);
}

void finding_write_known_site(struct buffer *out, const struct report *report, const char *lead,
                              uint32_t stack)
{
    if (!stack)
        return;
    buffer_add_text(out, lead);
    finding_write_site(out, report, stack, 0);
}
