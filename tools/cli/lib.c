/* `memtrack lib`: prints the library's path. */
#include <stdio.h>
#include <string.h>

#include "tools/cli/command/command.h"
#include "tools/common/fail.h"
#include "tools/common/library_path.h"

static int print_path(const struct arguments *arguments)
{
    const char *path = library_path();

    if (arguments->count)
        return fail_usage(arguments, "lib takes no arguments");
    if (!path)
        return fail(LIBRARY_MISSING);
    if (strpbrk(path, UNFIT_FOR_PRELOAD))
        fail("note: LD_PRELOAD may not take a path with a space, ':' or '$'; `memtrack run` does");
    puts(path);
    return STATUS_FINE;
}

const struct command lib_command = {
    .name = "lib",
    .usage = "",
    .summary = "Print the library's path, for LD_PRELOAD",
    .run = print_path,
};
