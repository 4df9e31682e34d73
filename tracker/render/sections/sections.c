#include "tracker/render/sections/sections.h"

#include "tracker/render/sections/section.h"

static const struct report_section *const sections[] = {
#define X(name) &name##_section,
    REPORT_SECTIONS(X)
#undef X
};

void sections_write_text(struct printer *printer, const struct report *report,
                         const struct report_device *device)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (device && sections[i]->device_text)
            sections[i]->device_text(printer, report, device);
        else if (!device && sections[i]->process_text)
            sections[i]->process_text(printer, report);
    }
}

void sections_write_within(struct printer *printer, const struct report *report,
                           const struct report_device *device, size_t lines)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct buffer text = {0};
        struct printer draft = printer_draft(printer, &text);

        if (sections[i]->device_text)
            sections[i]->device_text(&draft, report, device);
        if (lines_in(&text) > lines)
            buffer_truncate(&text, 0);
        lines -= lines_in(&text);
        printer_place(printer, &text);
    }
}

void sections_write_json(struct json *json, const struct report *report,
                         const struct report_device *device)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (device && sections[i]->device_json)
            sections[i]->device_json(json, report, device);
        else if (!device && sections[i]->process_json)
            sections[i]->process_json(json, report);
    }
}
