#include "shim/output/console.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "shim/core/fork.h"
#include "shim/output/safe_write.h"
#include "shim/output/std_streams.h"
#include "tracker/base/escape.h"
#include "tracker/base/filenames.h"
#include "tracker/base/os.h"

#define CUT_SHORT "\nmemtrack: out of host memory, so this text is incomplete\n"
enum {
    MOST_KEPT = 1 << 20 /* before the last report, which is always kept */
};

static struct {
    pthread_mutex_t lock;
    struct buffer kept;
    size_t sent; /* of what is kept */
    _Atomic bool is_last, has_thread;
} console;

static void forget_console(void)
{
    if (console.kept.data || console.is_last || console.has_thread ||
        pthread_mutex_trylock(&console.lock))
        memset(&console, 0, sizeof console);
    else
        pthread_mutex_unlock(&console.lock);
}
AFTER_FORK(forget_console);

void console_set_last(bool is_last)
{
    console.is_last = is_last;
}

bool console_is_terminal(void)
{
    return isatty(std_streams_find(STDERR_FILENO, console.is_last));
}

/* The descriptor is found each time, since the job may close it while we wait. */
static void send_kept(void)
{
    struct buffer *kept = &console.kept;

    if (!kept->length || write_now(std_streams_find(STDERR_FILENO, console.is_last), kept->data,
                                   kept->length, &console.sent) != EAGAIN) {
        buffer_free(kept);
        console.sent = 0;
    }
}

static void add(const char *text, size_t length)
{
    size_t sent = 0;

    send_kept();
    if (!console.kept.length &&
        write_now(std_streams_find(STDERR_FILENO, console.is_last), text, length, &sent) != EAGAIN)
        return;
    if (console.is_last || console.kept.length < MOST_KEPT)
        buffer_add(&console.kept, text + sent, length - sent);
}

void console_write(const struct buffer *text)
{
    pthread_mutex_lock(&console.lock);
    if (text->length)
        add(text->data, text->length);
    if (text->failed)
        add(CUT_SHORT, strlen(CUT_SHORT));
    pthread_mutex_unlock(&console.lock);
}

void console_warn(const char *what, const char *subject, int error)
{
    struct buffer line = {0};

    buffer_format(&line, "memtrack: %s: ", what);
    escape_terminal(&line, subject, true);
    buffer_format(&line, ": %s\n", path_error_text(error));
    console_write(&line);
    buffer_free(&line);
}

/* Gives how much is still kept. */
static size_t retry(bool is_thread)
{
    size_t left;

    pthread_mutex_lock(&console.lock);
    send_kept();
    left = console.kept.length - console.sent;
    if (is_thread && !left)
        console.has_thread = false;
    pthread_mutex_unlock(&console.lock);
    return left;
}

void console_flush(void)
{
    while (retry(false) && await_reader(std_streams_find(STDERR_FILENO, console.is_last)))
        continue;
}

static void *keep_trying(void *unused)
{
    while (retry(true))
        nap(TIMEOUT_STEP);
    return unused;
}

void console_flush_later(void)
{
    pthread_t thread;

    if (!retry(false) || atomic_exchange(&console.has_thread, true))
        return;
    if (thread_start(&thread, "memtrack-stderr", keep_trying, NULL))
        pthread_detach(thread);
    else
        console.has_thread = false;
}
