/* Bytes that grow. It starts as all zeros; running out of memory sets `failed` and is otherwise
 * silent, so that a writer checks once at the end. */
#ifndef TRACKER_BASE_BUFFER_H
#define TRACKER_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *data; /* followed by a zero, unless it is NULL */
    size_t length, capacity;
    bool failed;
};

void buffer_add(struct buffer *buffer, const void *data, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
__attribute__((format(printf, 2, 3))) void buffer_format(struct buffer *buffer, const char *format,
                                                         ...);
const char *buffer_text(const struct buffer *buffer);
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_free(struct buffer *buffer);

#endif
