#include "tools/cli/top/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "tracker/base/escape.h"
#include "tracker/base/memory.h"

/* The alternate screen, with no cursor and no wrapping of lines. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

enum {
    ESCAPE_TIMEOUT = 50, /* milliseconds for the rest of a key's sequence */
    FIRST_WIDE_CHARACTER = 0x2e80
};

static struct termios original;

static void put(const char *text)
{
    while (*text) {
        ssize_t written = write(STDOUT_FILENO, text, strlen(text));

        if (written < 0 && errno != EINTR)
            return;
        text += written > 0 ? written : 0;
    }
}

static void enter(void)
{
    struct termios mode = original;

    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    put(ENTER);
}

static void leave(void)
{
    put(LEAVE);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &original);
}

static void handle(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER}, NULL);
}

/* Only a stop comes back from the default action. */
static void restore_and_raise(int number)
{
    int saved = errno;

    leave();
    handle(number, SIG_DFL);
    raise(number);
    handle(number, restore_and_raise);
    enter();
    errno = saved;
}

static void interrupt_wait(int number)
{
    (void)number;
}

bool terminal_take(void)
{
    static const int ways_out[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGABRT,
                                   SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2,
                                   SIGPIPE, SIGALRM, SIGTERM, SIGTSTP, SIGXCPU};
    const char *type = getenv("TERM");

    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &original) ||
        (type && !strcmp(type, "dumb")))
        return false;
    for (size_t i = 0; i < COUNT_OF(ways_out); i++) {
        struct sigaction inherited;

        if (sigaction(ways_out[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            handle(ways_out[i], restore_and_raise);
    }
    handle(SIGWINCH, interrupt_wait);
    atexit(leave);
    enter();
    return true;
}

struct terminal_size terminal_size(void)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col)
        return (struct terminal_size){24, 80};
    return (struct terminal_size){size.ws_row, size.ws_col};
}

/* Adds what fits of one line, and all of its changes of ink. Returns the next line. */
static const char *add_line(struct buffer *screen, const char *text, size_t columns)
{
    for (size_t length, column = 0; *text && *text != '\n'; text += length ? length : 1) {
        uint32_t character;

        length = utf8_decode(text, &character);
        if (character == '\033')
            length = strcspn(text, "m") + 1;
        else
            column += character >= FIRST_WIDE_CHARACTER ? 2 : 1;
        if (character == '\033' || column <= columns)
            buffer_add(screen, text, length);
    }
    return *text ? text + 1 : text;
}

void terminal_show(const char *text, struct terminal_size size)
{
    struct buffer screen = {0};

    for (size_t line = 1; line <= size.lines; line++) {
        buffer_format(&screen, "\033[%zuH\033[K", line);
        text = add_line(&screen, text, size.columns);
    }
    put(buffer_text(&screen));
    buffer_free(&screen);
}

/* 0 if none comes; a terminal that has gone reads as a request to quit. */
static char next_byte(int timeout)
{
    char byte;

    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, timeout) <= 0)
        return '\0';
    if (read(STDIN_FILENO, &byte, 1) != 1)
        return 'q';
    return byte;
}

static enum key read_sequence(void)
{
    char first = next_byte(ESCAPE_TIMEOUT), last;

    if (first != '[' && first != 'O')
        return first == 'q' ? KEY_QUIT : KEY_NONE;
    first = last = next_byte(ESCAPE_TIMEOUT);
    while (last && last < '@')
        last = next_byte(ESCAPE_TIMEOUT);
    if (last == '~')
        return first == '5' ? KEY_PAGE_UP : first == '6' ? KEY_PAGE_DOWN : KEY_NONE;
    return last == 'A' ? KEY_UP : last == 'B' ? KEY_DOWN : KEY_NONE;
}

enum key terminal_await_key(int timeout)
{
    switch (next_byte(timeout)) {
    case 'q':
    case 'Q':
        return KEY_QUIT;
    case 'k':
        return KEY_UP;
    case 'j':
        return KEY_DOWN;
    case '\033':
        return read_sequence();
    default:
        return KEY_NONE;
    }
}
