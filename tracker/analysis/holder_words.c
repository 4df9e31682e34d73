#include "tracker/analysis/holder_words.h"

#include <string.h>

#include "tracker/base/units.h"

bool holder_write_name(struct buffer *out, const struct report *report,
                       const struct holder_names *holder)
{
    const char *path = catalog_name(report->catalog, holder->path);
    const char *function = catalog_name(report->catalog, holder->function);

    if (path)
        buffer_add_text(out, path);
    if (path && function)
        buffer_format(out, " (in %s)", function);
    return path;
}

#define OUTPUTS "Out["

/* `%reset out` leaves some in a hidden namespace. */
static bool is_cell_output(const char *path)
{
    return (!strncmp(path, OUTPUTS, strlen(OUTPUTS)) &&
            strspn(path + strlen(OUTPUTS), "*0123456789")) ||
           strstr(path, ".user_ns_hidden");
}

bool holder_is_cell_output(const struct catalog *catalog, const struct holder_names *holder)
{
    const char *path = catalog ? catalog_name(catalog, holder->path) : NULL;
    const char *other = path ? catalog_name(catalog, holder->shared_with) : NULL;

    return path && is_cell_output(path) && (!other || is_cell_output(other));
}

void holder_write_line_for_outputs(struct buffer *out, const struct report *report,
                                   const struct holder_names *holder, bool is_alone)
{
    const char *number = catalog_name(report->catalog, holder->path) + strlen(OUTPUTS);
    int digits = (int)strspn(number, "0123456789");

    if (is_alone && digits && number[digits] == ']' && !holder->shared_with)
        buffer_format(out, "%%memtrack free Out[%.*s]", digits, number);
    else
        buffer_add_text(out, "%memtrack free out");
}

void holder_write_tensors(struct buffer *out, const struct report *report,
                          const struct holder_names *holder, uint64_t count)
{
    const char *shape = catalog_name(report->catalog, holder->shape);

    buffer_format(out, "%s tensor%s", format_count(count).text, count == 1 ? "" : "s");
    if (shape && holder->is_view)
        buffer_format(out, ", pinned by %s %s", count == 1 ? "a view of" : "views such as", shape);
    else if (shape)
        buffer_format(out, " %s %s", holder->are_alike ? "of" : "up to", shape);
    if (holder->via == VIA_GRAPH)
        buffer_add_text(out, ", in graphs");
}

const char *holder_own_remedy(const struct holder_names *holder)
{
    if (holder->via == VIA_GRAPH)
        return "Keep .item() or .detach() of each result, which has its whole graph even on the "
               "host";
    return holder->is_view ? "Keep .clone() of each view, which pins all that it was cut from"
                           : NULL;
}

void holder_write_sharer(struct buffer *out, const struct report *report,
                         const struct holder_names *holder)
{
    const char *other = catalog_name(report->catalog, holder->shared_with);

    if (other)
        buffer_format(out, " They are also held by %s.", other);
}
