#include "tracker/render/printer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracker/base/escape.h"

static const char *first_set(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);

        if (value && *value)
            return value;
    }
    return "";
}

struct text_style text_style_for(bool is_terminal)
{
    const char *locale = first_set((const char *const[]){"LC_ALL", "LC_CTYPE", "LANG", NULL});

    return (struct text_style){
        .colour = is_terminal && !*first_set((const char *const[]){"NO_COLOR", NULL}) &&
                  strcmp(first_set((const char *const[]){"TERM", NULL}), "dumb") != 0,
        .unicode = strstr(locale, "UTF-8") || strstr(locale, "utf8") || strstr(locale, "utf-8") ||
                   strstr(locale, "UTF8"),
    };
}

void printer_format(struct printer *printer, const char *format, ...)
{
    char text[4 * TEXT_WIDTH];
    const char *last_break;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    buffer_add_text(printer->out, text);
    last_break = strrchr(text, '\n');
    printer->column = last_break ? strlen(last_break + 1) : printer->column + strlen(text);
}

/* Steps over one character of escaped text. wcwidth would need the host's locale. */
static size_t next_width(const char **text)
{
    uint32_t character;
    size_t length = utf8_decode(*text, &character);

    *text += length ? length : 1;
    return character >= 0x2e80 || (character >= 0x1100 && character < 0x1160) ? 2 : 1;
}

static size_t width_of(const char *text, const char *end)
{
    size_t width = 0;

    while (text < end)
        width += next_width(&text);
    return width;
}

/* Where the longest start of the text ends that fits. */
static const char *fit(const char *text, size_t width)
{
    for (const char *next = text; *next; text = next) {
        size_t taken = next_width(&next);

        if (taken > width)
            break;
        width -= taken;
    }
    return text;
}

static void add_escaped(struct printer *printer, const char *text, const char *end)
{
    buffer_add(printer->out, text, (size_t)(end - text));
    printer->column += width_of(text, end);
}

void printer_name(struct printer *printer, const char *text, size_t width)
{
    struct buffer escaped = {0};
    const char *rest, *end;
    size_t full;

    escape_terminal(&escaped, text, printer->style.unicode);
    rest = buffer_text(&escaped);
    end = rest + escaped.length;
    full = width_of(rest, end);
    if (full > width) {
        size_t kept = width > 2 ? width - 2 : 0, front = kept / 6;

        add_escaped(printer, rest, fit(rest, front));
        printer_format(printer, "%.*s", (int)(width - kept), "..");
        while (full > kept - front)
            full -= next_width(&rest);
    }
    add_escaped(printer, rest, end);
    buffer_free(&escaped);
}

void printer_paragraph(struct printer *printer, const char *text)
{
    size_t indent = printer->column < TEXT_WIDTH / 2 ? printer->column : TEXT_WIDTH / 2;
    struct buffer escaped = {0};

    escape_terminal(&escaped, text, printer->style.unicode);
    for (const char *rest = buffer_text(&escaped); *rest;) {
        const char *end = fit(rest, printer_width(printer) - indent);
        const char *space = *end ? memrchr(rest, ' ', (size_t)(end - rest) + 1) : NULL;

        printer_pad_to(printer, indent);
        add_escaped(printer, rest, space ? space : end);
        printer_format(printer, "\n");
        rest = space ? space + 1 : end;
    }
    buffer_free(&escaped);
}

void printer_pad_to(struct printer *printer, size_t column)
{
    if (printer->column < column)
        printer_format(printer, "%*s", (int)(column - printer->column), "");
}

void printer_colour(struct printer *printer, enum colour colour)
{
    if (printer->style.colour)
        buffer_format(printer->out, "\033[%dm", colour);
}

void printer_bars(struct printer *printer, const uint64_t *values, size_t count, uint64_t top)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {"_", ".", ":", "-", "=", "+", "*", "#"};

    for (size_t i = 0; i < count; i++) {
        size_t level = values[i] >= top ? 7 : (size_t)((double)values[i] / (double)top * 7 + 0.5);

        /* Only nothing gets the lowest bar, and only the top the highest. */
        if (values[i] && values[i] < top)
            level = level < 1 ? 1 : level > 6 ? 6 : level;
        buffer_add_text(printer->out,
                        (printer->style.unicode ? blocks : marks)[values[i] ? level : 0]);
    }
    printer->column += count;
}

void printer_place(struct printer *printer, struct buffer *draft)
{
    buffer_add(printer->out, buffer_text(draft), draft->length);
    printer->out->failed |= draft->failed;
    printer->column = 0;
    buffer_free(draft);
}

size_t lines_in(const struct buffer *text)
{
    size_t lines = 0;

    for (size_t i = 0; i < text->length; i++)
        lines += text->data[i] == '\n';
    return lines;
}
