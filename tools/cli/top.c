/* `memtrack top`: a live view of a running job's traces. */
#include <stdio.h>
#include <string.h>

#include "tools/cli/command/command.h"
#include "tools/cli/top/screen.h"
#include "tools/cli/top/terminal.h"
#include "tools/common/fail.h"
#include "tools/common/trace_list.h"
#include "tracker/base/os.h"

#define REFRESH_PERIOD (500 * MILLISECOND)
#define READING_BUDGET (200 * MILLISECOND) /* so that keys work while a long trace is read */

enum {
    OPTION_ONCE
};

static int print_once(struct watch *watch)
{
    struct buffer screen = {0};
    int status = STATUS_FINE;

    watch_refresh(watch, FOREVER);
    if (watch->error)
        return fail("%s: %s", watch->path, strerror(watch->error));
    top_write_plain(&screen, watch);
    fputs(buffer_text(&screen), stdout);
    buffer_free(&screen);
    vector_each (watched, &watch->traces) {
        if (watched->state == TRACE_BAD)
            status = fail("%s: %s", watched->path, trace_error(watched->trace));
    }
    return status;
}

static void draw(const struct watch *watch, struct view *view, enum key key)
{
    struct terminal_size size = terminal_size();
    long half_screen = (long)size.lines / 2;
    const long steps[] = {
        [KEY_UP] = -1, [KEY_DOWN] = 1, [KEY_PAGE_UP] = -half_screen, [KEY_PAGE_DOWN] = half_screen};
    struct buffer screen = {0};

    top_write(&screen, watch, view, steps[key], size.lines);
    terminal_show(buffer_text(&screen), size);
    buffer_free(&screen);
}

static int follow(struct watch *watch)
{
    struct view view = {0};
    uint64_t due = 0;

    for (enum key key = KEY_NONE; key != KEY_QUIT;) {
        uint64_t now;

        if (clock_now() >= due) {
            watch_refresh(watch, READING_BUDGET);
            due = clock_now() + (watch->behind ? 0 : REFRESH_PERIOD);
        }
        draw(watch, &view, key);
        now = clock_now();
        key = terminal_await_key(due > now ? (int)((due - now) / MILLISECOND) + 1 : 0);
    }
    return STATUS_FINE;
}

static int top(const struct arguments *arguments)
{
    struct watch watch = {.paths = arguments->operands,
                          .path_count = paths_choose(arguments->operands, arguments->count)};
    int status;

    if (!arguments->count)
        return fail_usage(arguments, "name a trace, or a folder of them");
    status =
        arguments->values[OPTION_ONCE] || !terminal_take() ? print_once(&watch) : follow(&watch);
    watch_free(&watch);
    return status;
}

static const struct command_option options[] = {
    [OPTION_ONCE] = {"once", NULL, "Print one plain screen, as when there is no terminal"},
    {0},
};

const struct command top_command = {
    .name = "top",
    .usage = "[--once] PATH...",
    .summary = "Watch a running job",
    .details = "PATH is the job's MEMTRACK_OUTPUT folder, which need not exist yet, or a trace. "
               "The arrow keys select the row whose lines are shown, and q quits.",
    .options = options,
    .run = top,
};
