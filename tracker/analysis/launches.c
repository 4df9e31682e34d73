#include "tracker/analysis/launches.h"

const char *const buffer_role_names[BUFFER_ROLES] = {
    [ROLE_INPUT] = "input", [ROLE_WORKSPACE] = "workspace", [ROLE_OUTPUT] = "output"};

const char *launch_name(const struct report *report, const struct launch *launch)
{
    const char *name = catalog_name(report->catalog, launch->name);

    return name ? name : "(unnamed kernel)";
}

/* In a job that marks no steps, a name that comes again starts one. */
size_t launches_last_step(const struct report *report)
{
    const struct launch *launches = report->launch_record.launches.items;
    struct table step_of_name = {0};
    uint32_t start = 0;

    for (uint32_t i = 0; i < report->launch_record.launches.count; i++) {
        if (report->steps ? launches[i].step != launches[start].step
                          : table_get(&step_of_name, launches[i].name, 0) == start + 1)
            start = i;
        if (launches[i].name)
            table_put(&step_of_name, launches[i].name, 0, start + 1);
    }
    table_free(&step_of_name);
    return start;
}
