#include "tracker/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tracker/base/memory.h"

static bool move_to_spare(struct buffer *buffer, size_t needed)
{
    char *spare = needed <= SPARE_BYTES ? memory_get_spare() : NULL;

    if (!spare)
        return false;
    memcpy(spare, buffer_text(buffer), buffer->length);
    memory_put(buffer->data, buffer->capacity);
    buffer->data = spare;
    buffer->capacity = SPARE_BYTES;
    return true;
}

static bool make_room(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->length + more + 1;

    if (needed > buffer->capacity && !vector_grow(&buffer->data, &buffer->capacity, needed) &&
        !move_to_spare(buffer, needed))
        buffer->failed = true;
    return !buffer->failed;
}

void buffer_add(struct buffer *buffer, const void *data, size_t length)
{
    if (!length || !make_room(buffer, length))
        return;
    memcpy(buffer->data + buffer->length, data, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128; make_room(buffer, room);) {
        va_list arguments;
        int length;

        va_start(arguments, format);
        length = vsnprintf(buffer->data + buffer->length, room + 1, format, arguments);
        va_end(arguments);
        if (length < 0) {
            buffer->failed = true;
        } else if ((size_t)length <= room) {
            buffer->length += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

void buffer_free(struct buffer *buffer)
{
    memory_put(buffer->data, buffer->capacity);
    *buffer = (struct buffer){0};
}
