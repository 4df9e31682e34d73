/* The report that people read: one screen for each device, unless the style is full. */
#ifndef TRACKER_RENDER_TEXT_H
#define TRACKER_RENDER_TEXT_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

enum {
    SCREEN_LINES = 25
};

void report_write_text(const struct report *report, struct text_style style, struct buffer *out);

#endif
