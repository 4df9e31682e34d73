#include "tools/export/html/wording.h"

#include <string.h>

#include "tools/export/html/last_failure.h"
#include "tracker/analysis/tips.h"
#include "tracker/render/headings.h"
#include "tracker/render/sections/budget.h"
#include "tracker/render/sections/holders.h"
#include "tracker/render/verdict.h"

static struct printer printer_for(struct buffer *text, bool colour)
{
    return (struct printer){text, .style = {colour, .unicode = true, .is_unwrapped = true}};
}

static char *past_spaces(char *text)
{
    return text + strspn(text, " ");
}

/* Cuts the text at its next change of colour, and returns what follows that. The job's own names
 * are escaped, so they hold none. */
static char *cut_at_colour(char *text)
{
    strsep(&text, "\033");
    strsep(&text, "m");
    return text;
}

static void write_lines(struct json *json, const char *key, struct buffer *text)
{
    char *rest = text->length ? text->data : NULL;

    json_open(json, key, '[', JSON_ONE_LINE);
    while (rest) {
        char *line = past_spaces(strsep(&rest, "\n"));
        char *title = *line == '\033' ? cut_at_colour(line) : NULL;

        line = title ? cut_at_colour(title) : line;
        if (!line || !*line)
            continue;
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "title", title);
        json_string(json, "text", past_spaces(line));
        json_close(json, '}');
    }
    json_close(json, ']');
    buffer_free(text);
}

void wording_write_verdict(struct json *json, const struct report *report)
{
    struct buffer text = {0};
    struct printer printer = printer_for(&text, false);

    if (verdict_of(report))
        heading_write_report(&printer, report);
    /* Its first line, less the command's own name. */
    buffer_truncate(&text, strcspn(buffer_text(&text), "\n"));
    json_string(json, "heading",
                text.length ? past_spaces(text.data + strcspn(text.data, " ")) : NULL);
    buffer_truncate(&text, 0);
    printer = printer_for(&text, true);
    verdict_write(&printer, report);
    write_lines(json, "verdict", &text);
}

void wording_write_mentions(struct json *json, const struct report *report,
                            const struct report_device *device)
{
    const struct report_device *at_failure = last_failure_view(report, device);
    struct buffer text = {0};
    struct printer printer = printer_for(&text, false);

    neighbours_section.device_text(&printer, report, device);
    write_lines(json, "mentions", &text);
    printer = printer_for(&text, false);
    if (device_has_budget(device) && !at_failure)
        budget_write(&printer, report, device);
    write_lines(json, "budget", &text);
    printer = printer_for(&text, false);
    printer.style.is_full = true;
    holders_write(&printer, report,
                  at_failure && at_failure->holders.found.reason ? at_failure : device);
    write_lines(json, "holders", &text);
    json_string(json, "remedy", tip_write(&text, report, device).action ? text.data : NULL);
    buffer_free(&text);
}
