#include "tracker/render/sections/shares.h"

#include "tracker/render/sections/section.h"

static uint64_t peak_of_owner(const struct report_device *device, uint32_t name)
{
    vector_each (owner, &device->owners) {
        if (owner->name == name)
            return owner->peak;
    }
    return 0;
}

void shares_write_json(struct json *json, const char *key, const struct catalog *catalog,
                       const struct report_device *device, enum grouping grouping)
{
    struct shares shares = shares_of(device, grouping, grouping_peak(grouping));
    struct buffer name = {0};

    json_open(json, key, '[', JSON_LINES);
    vector_each (row, &shares.rows) {
        if (!row->current && !row->at_moment &&
            !(grouping == BY_OWNER && peak_of_owner(device, row->id)))
            continue;
        buffer_truncate(&name, 0);
        if (grouping == BY_SCOPE)
            scope_write_path(&name, catalog, row->id);
        else
            buffer_add_text(&name, grouping == BY_KIND ? kind_names[row->id]
                                                       : owner_name(catalog, row->id));
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", buffer_text(&name));
        json_number(json, "current", row->current);
        json_number(json, "at_peak", row->at_moment);
        if (grouping == BY_OWNER)
            json_number(json, "peak", peak_of_owner(device, row->id));
        json_close(json, '}');
    }
    json_close(json, ']');
    json->out->failed |= shares.failed;
    buffer_free(&name);
    vector_free(&shares.rows);
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    shares_write_json(json, "kinds", report->catalog, device, BY_KIND);
    shares_write_json(json, "owners", report->catalog, device, BY_OWNER);
    shares_write_json(json, "scopes", report->catalog, device, BY_SCOPE);
}

const struct report_section shares_section = {.device_json = write_json};
