#include "tools/export/html/page_json.h"

#include <string.h>

#define ANGLE "\\u003c"

size_t page_json_size(const struct buffer *json, size_t start)
{
    size_t size = 0;

    for (size_t i = start; i < json->length; i++)
        size += json->data[i] == '<' ? strlen(ANGLE) : 1;
    return size;
}

void page_json_put(FILE *out, const struct buffer *json)
{
    for (const char *text = buffer_text(json); *text;) {
        size_t length = strcspn(text, "<");

        fwrite(text, 1, length, out);
        text += length;
        if (*text) {
            fputs(ANGLE, out);
            text++;
        }
    }
}
