#include "tracker/render/launch_addresses.h"

#include <inttypes.h>

#include "tracker/analysis/launches.h"
#include "tracker/base/escape.h"

/* The driver does not say what a kernel does with its buffers, so they are listed as inputs. */
static enum buffer_role listed_role(const struct launch_buffer *buffer)
{
    return buffer_role_names[buffer->role] ? buffer->role : ROLE_INPUT;
}

static void write_role(struct buffer *out, const struct report *report, const struct launch *launch,
                       size_t first, enum buffer_role role)
{
    const struct launch_buffer *all = report->launch_record.buffers.items;
    size_t count = 0, end = first + launch->buffer_count;

    for (size_t i = first; i < end; i++)
        count += listed_role(&all[i]) == role;
    buffer_format(out, "kernel_%ss %zu\n", buffer_role_names[role], count);
    for (size_t i = first; i < end; i++) {
        if (listed_role(&all[i]) == role)
            buffer_format(out, "&0x%" PRIx64 " #%" PRIu64 "\n", all[i].address,
                          launch->form == LAUNCH_OPERATOR ? all[i].bytes : all[i].size);
    }
}

void launches_write_addresses(struct buffer *out, const struct report *report)
{
    size_t start = launches_last_step(report), first = 0;

    vector_each (launch, &report->launch_record.launches) {
        if (launch >= report->launch_record.launches.items + start) {
            escape_terminal(out, launch_name(report, launch), true);
            buffer_add_text(out, "\n");
            for (enum buffer_role role = ROLE_INPUT; role <= ROLE_OUTPUT; role++)
                write_role(out, report, launch, first, role);
            buffer_add_text(out, "\n");
        }
        first += launch->buffer_count;
    }
}
