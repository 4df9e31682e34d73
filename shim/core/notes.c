#include "shim/core/notes.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "shim/core/fork.h"
#include "shim/core/session.h"

enum {
    MOST_NOTES = 64
};

struct pending_note {
    char text[240];
    bool inexact, inherited;
};

static struct {
    pthread_mutex_t lock;
    size_t count, published;
    struct pending_note items[MOST_NOTES];
} notes;

void notes_publish(void)
{
    pthread_mutex_lock(&notes.lock);
    while (notes.published < notes.count && session_is_running()) {
        const struct pending_note *item = &notes.items[notes.published++];

        session_publish(&(struct event){
            .type = EVENT_NOTE,
            .name = catalog_add_name(&session.catalog, item->text),
            .flags = item->inexact ? FLAG_INEXACT : 0,
        });
    }
    pthread_mutex_unlock(&notes.lock);
}

__attribute__((format(printf, 2, 0))) static void add(struct pending_note item, const char *format,
                                                      va_list arguments)
{
    int saved = errno;
    size_t at = 0;

    vsnprintf(item.text, sizeof item.text, format, arguments);
    pthread_mutex_lock(&notes.lock);
    while (at < notes.count && strcmp(notes.items[at].text, item.text) != 0)
        at++;
    /* The last place is kept for a note that makes the report inexact. */
    if (at == notes.count && at + !item.inexact < MOST_NOTES) {
        notes.items[at] = item;
        notes.count++;
    }
    pthread_mutex_unlock(&notes.lock);
    notes_publish();
    errno = saved;
}

void note(enum note_weight weight, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add((struct pending_note){.inexact = weight == NOTE_INEXACT}, format, arguments);
    va_end(arguments);
}

void note_blind_spot(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add((struct pending_note){.inexact = true, .inherited = true}, format, arguments);
    va_end(arguments);
}

static void forget_notes(void)
{
    size_t kept = 0;

    for (size_t at = 0; at < notes.count; at++) {
        if (notes.items[at].inherited)
            notes.items[kept++] = notes.items[at];
    }
    notes.count = kept;
    notes.published = 0;
    pthread_mutex_init(&notes.lock, NULL);
}
AFTER_FORK(forget_notes);
