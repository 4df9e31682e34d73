/* How the Python module's own calls hand over their text. They are not in the public header. */
#ifndef SHIM_API_ANSWER_H
#define SHIM_API_ANSWER_H

#include "tracker/base/buffer.h"

typedef void receiver(const char *text);

/* Frees the text. `take` is not called with an empty or an incomplete one. */
static inline void answer_with(receiver *take, struct buffer *text)
{
    if (text->length && !text->failed)
        take(text->data);
    buffer_free(text);
}

#endif
