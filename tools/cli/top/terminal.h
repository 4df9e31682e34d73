/* A full-screen terminal that is put back as it was on exit, on a fatal signal and on Ctrl-Z. */
#ifndef TOOLS_CLI_TOP_TERMINAL_H
#define TOOLS_CLI_TOP_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

enum key {
    KEY_NONE,
    KEY_QUIT,
    KEY_UP,
    KEY_DOWN,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN
};

struct terminal_size {
    size_t lines, columns;
};

/* False if standard input and output are not a terminal that can do this. */
bool terminal_take(void);
struct terminal_size terminal_size(void);
/* Replaces the screen with as much of the text as fits. */
void terminal_show(const char *text, struct terminal_size size);
/* KEY_NONE after that many milliseconds, or sooner if the screen needs drawing again. */
enum key terminal_await_key(int timeout);

#endif
