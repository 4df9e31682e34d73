/* Lays out text for a terminal of 100 columns. What comes from the host goes through printer_name.
 */
#ifndef TRACKER_RENDER_PRINTER_H
#define TRACKER_RENDER_PRINTER_H

#include <stdint.h>

#include "tracker/base/buffer.h"

enum {
    TEXT_WIDTH = 100
};

enum colour {
    COLOUR_PLAIN = 0,
    COLOUR_BOLD = 1,
    COLOUR_FAINT = 2,
    COLOUR_RED = 31,
    COLOUR_YELLOW = 33,
    COLOUR_CYAN = 36
};

struct text_style {
    bool colour, unicode;
    bool is_full;      /* every detail, in place of one screen */
    bool is_from_job;  /* the job's own: while it runs, what is live comes on top of the screen */
    bool is_unwrapped; /* for a reader that breaks lines by itself */
    bool has_trace;    /* from which the reader can have that */
};

/* From NO_COLOR, TERM and the locale's variables. */
struct text_style text_style_for(bool is_terminal);

struct printer {
    struct buffer *out;
    struct text_style style;
    size_t column;
};

/* Our own ASCII text. */
__attribute__((format(printf, 2, 3))) void printer_format(struct printer *printer,
                                                          const char *format, ...);
/* Escaped, and cut to `width` columns near its start: the end says more. */
void printer_name(struct printer *printer, const char *text, size_t width);
/* Escaped, and broken at spaces into lines that start at the current column. */
void printer_paragraph(struct printer *printer, const char *text);
void printer_pad_to(struct printer *printer, size_t column);
void printer_colour(struct printer *printer, enum colour colour);
/* One bar for each value, from 0 to `top`. */
void printer_bars(struct printer *printer, const uint64_t *values, size_t count, uint64_t top);

/* An empty one in the same style, for text that is measured before it is placed. */
static inline struct printer printer_draft(const struct printer *printer, struct buffer *out)
{
    return (struct printer){.out = out, .style = printer->style};
}
/* Adds a draft that ends its line, and frees it. */
void printer_place(struct printer *printer, struct buffer *draft);
size_t lines_in(const struct buffer *text);

static inline size_t left_of(size_t room, size_t taken)
{
    return room > taken ? room - taken : 0;
}

static inline size_t printer_width(const struct printer *printer)
{
    return printer->style.is_unwrapped ? SIZE_MAX : TEXT_WIDTH;
}

static inline size_t printer_room(const struct printer *printer)
{
    return left_of(printer_width(printer), printer->column);
}

#endif
