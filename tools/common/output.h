/* Text on its way to a stream. */
#ifndef TOOLS_COMMON_OUTPUT_H
#define TOOLS_COMMON_OUTPUT_H

#include <stdio.h>

#include "tracker/render/printer.h"

/* A printer in the style that suits the stream. */
struct printer output_printer(FILE *stream, struct buffer *text);
/* Writes the text and frees it. A failed write is left in the stream's error flag. */
void output_write(FILE *stream, struct buffer *text);

#endif
