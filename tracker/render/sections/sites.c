#include "tracker/render/sections/sites.h"

#include <stdio.h>

#include "tracker/analysis/labels.h"
#include "tracker/base/units.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/section.h"

enum {
    MOST_EMPTY_SITES = 100
};

/* The rest has no stack, and an owner only if all of it has the same one. */
static void write_site(struct json *json, const struct catalog *catalog, const struct share *site)
{
    struct label label;
    char text[sizeof label];

    if (site->merged) {
        snprintf(text, sizeof text, "(%s other site%s)", format_count(site->merged).text,
                 site->merged == 1 ? "" : "s");
    } else {
        label_as_recorded(&label, catalog, site->id, site->owner);
        snprintf(text, sizeof text, "%s%s%s", label.what, *label.place ? " " : "", label.place);
    }
    json_open(json, NULL, '{', JSON_LINES);
    json_string(json, "owner",
                site->merged && !site->owner ? "(several)" : owner_name(catalog, site->owner));
    json_string(json, "label", text);
    json_number(json, "current", site->current);
    json_number(json, "at_peak", site->at_moment);
    json_number(json, "count", site->allocations);
    json_number(json, "blocks", site->blocks);
    json_number(json, "blocks_at_peak", site->blocks_at_moment);
    if (site->merged)
        json_number(json, "merged", site->merged);
    json_write_stack(json, "frames", catalog, site->id);
    json_close(json, '}');
}

static void write_tensors(struct json *json, const struct report_device *device,
                          const struct shares *sites)
{
    struct table numbers = {0};

    for (uint32_t i = 0; i < sites->rows.count && !sites->rows.items[i].merged; i++)
        json->out->failed |=
            !table_put(&numbers, sites->rows.items[i].id, sites->rows.items[i].owner, i + 1);
    json_open(json, "blocks_at_peak", '[', JSON_LINES);
    vector_each (tensor, &device->tensors_at_peak) {
        uint32_t number = table_get(&numbers, tensor->stack, tensor->owner);

        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_address(json, "address", tensor->address);
        json_number(json, "size", tensor->size);
        json_number(json, "tensor_site", (number ? number : sites->rows.count) - 1);
        json_string(json, "role", role_names[tensor->role]);
        json_close(json, '}');
    }
    json_close(json, ']');
    table_free(&numbers);
}

void sites_write_json(struct json *json, const char *key, const struct catalog *catalog,
                      const struct report_device *device, enum grouping grouping)
{
    struct shares sites = shares_largest(device, grouping, MOST_SITES_LISTED,
                                         grouping == BY_SITE_IN_USE ? 0 : MOST_EMPTY_SITES);

    json_open(json, key, '[', JSON_LINES);
    vector_each (site, &sites.rows)
        write_site(json, catalog, site);
    json_close(json, ']');
    if (grouping == BY_TENSOR_SITE)
        write_tensors(json, device, &sites);
    json->out->failed |= sites.failed;
    vector_free(&sites.rows);
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    sites_write_json(json, "sites", report->catalog, device, BY_SITE);
    sites_write_json(json, "tensor_sites", report->catalog, device, BY_TENSOR_SITE);
}

const struct report_section sites_section = {.device_json = write_json};
