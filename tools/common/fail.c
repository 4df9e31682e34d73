#include "tools/common/fail.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/common/progress.h"
#include "tracker/base/escape.h"
#include "tracker/render/printer.h"

void die_out_of_memory(void)
{
    fputs("memtrack: out of memory\n", stderr);
    quick_exit(STATUS_BAD_INPUT);
}

void vfail(const char *format, va_list arguments)
{
    struct buffer line = {0};
    char *message;

    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    buffer_add_text(&line, "memtrack: ");
    escape_terminal(&line, or_die(message), text_style_for(false).unicode);
    buffer_add_text(&line, "\n");
    progress_erase();
    die_unless(!line.failed);
    fputs(buffer_text(&line), stderr);
    buffer_free(&line);
    free(message);
}

int fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfail(format, arguments);
    va_end(arguments);
    return STATUS_BAD_INPUT;
}
