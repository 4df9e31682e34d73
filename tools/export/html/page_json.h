/* JSON as it stands in the web page: without a '<', so that no name can end the script element or
 * start a comment in it. */
#ifndef TOOLS_EXPORT_HTML_PAGE_JSON_H
#define TOOLS_EXPORT_HTML_PAGE_JSON_H

#include <stdio.h>

#include "tracker/base/buffer.h"

/* The bytes that it takes on the page, from `start` on. */
size_t page_json_size(const struct buffer *json, size_t start);
void page_json_put(FILE *out, const struct buffer *json);

#endif
