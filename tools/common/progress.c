#include "tools/common/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "tracker/base/os.h"
#include "tracker/base/units.h"

#define REDRAW_EVERY (100 * MILLISECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t done, total; /* a total of 0 shows nothing */
static uint64_t next_draw;
static int shown_width;

void progress_start(uint64_t bytes)
{
    done = 0;
    total = isatty(STDERR_FILENO) ? bytes : 0;
    next_draw = clock_now() + SECOND;
}

void progress_add(uint64_t bytes)
{
    if (!total)
        return;
    pthread_mutex_lock(&lock);
    done = done + bytes < total ? done + bytes : total;
    if (clock_now() >= next_draw) {
        next_draw = clock_now() + REDRAW_EVERY;
        shown_width = fprintf(stderr, "\rmemtrack: reading, %3u%%", percentage(done, total));
    }
    pthread_mutex_unlock(&lock);
}

void progress_erase(void)
{
    pthread_mutex_lock(&lock);
    if (shown_width > 0)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
    pthread_mutex_unlock(&lock);
}
