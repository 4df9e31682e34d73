/* Names come from the host and may hold any bytes. These keep them text. */
#ifndef TRACKER_BASE_ESCAPE_H
#define TRACKER_BASE_ESCAPE_H

#include <stdint.h>

#include "tracker/base/buffer.h"

/* The length of the valid UTF-8 character that `text` starts with, or 0. */
size_t utf8_decode(const char *text, uint32_t *character);

/* A JSON string with its quotes, or null. A byte that is not UTF-8 becomes the text \xNN. */
void escape_json(struct buffer *out, const char *text);

/* Text that cannot steer a terminal or start a line; with `unicode` false, only ASCII. */
void escape_terminal(struct buffer *out, const char *text, bool unicode);

#endif
