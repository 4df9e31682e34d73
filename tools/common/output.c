#include "tools/common/output.h"

#include <unistd.h>

#include "tools/common/fail.h"

struct printer output_printer(FILE *stream, struct buffer *text)
{
    return (struct printer){.out = text, .style = text_style_for(isatty(fileno(stream)))};
}

void output_write(FILE *stream, struct buffer *text)
{
    die_unless(!text->failed);
    fwrite(buffer_text(text), 1, text->length, stream);
    buffer_free(text);
}
