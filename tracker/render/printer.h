/* Lays out text for a terminal of 100 columns. What comes from the host goes through page_name. */
#ifndef TRACKER_RENDER_PRINTER_H
#define TRACKER_RENDER_PRINTER_H

#include "tracker/analysis/report.h"

enum {
    PAGE_WIDTH = 100
};

enum ink {
    INK_PLAIN = 0,
    INK_BOLD = 1,
    INK_FAINT = 2,
    INK_RED = 31,
    INK_YELLOW = 33,
    INK_CYAN = 36
};

struct page {
    struct buffer *out;
    struct text_style style;
    size_t column;
};

/* Our own ASCII text. */
__attribute__((format(printf, 2, 3))) void page_print(struct page *page, const char *format, ...);
/* Escaped, and cut to `width` columns near its start: the end says more. */
void page_name(struct page *page, const char *text, size_t width);
/* Escaped, and broken at spaces into lines that start at the current column. */
void page_paragraph(struct page *page, const char *text);
void page_pad_to(struct page *page, size_t column);
void page_ink(struct page *page, enum ink ink);
/* One bar for each value, from 0 to `top`. */
void page_bars(struct page *page, const uint64_t *values, size_t count, uint64_t top);

static inline size_t page_room(const struct page *page)
{
    return page->column < PAGE_WIDTH ? PAGE_WIDTH - page->column : 0;
}

#endif
