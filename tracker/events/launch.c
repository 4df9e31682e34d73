#include "tracker/events/launch.h"

#include <string.h>

/* `to` has the room, and may be `from`. */
static void move_last(struct launch_record *to, const struct launch_record *from, size_t most)
{
    size_t launches = 0, buffers = 0;

    while (launches < most && launches < from->launches.count) {
        size_t more = from->launches.items[from->launches.count - launches - 1].buffer_count;

        if (buffers + more > MOST_RECORDED_BUFFERS)
            break;
        buffers += more;
        launches++;
    }
    if (launches)
        memmove(to->launches.items, from->launches.items + from->launches.count - launches,
                launches * sizeof *to->launches.items);
    if (buffers)
        memmove(to->buffers.items, from->buffers.items + from->buffers.count - buffers,
                buffers * sizeof *to->buffers.items);
    to->launches.count = launches;
    to->buffers.count = buffers;
}

void launch_record_trim(struct launch_record *record, size_t count)
{
    move_last(record, record, count);
}

bool launch_record_copy(struct launch_record *to, const struct launch_record *from, size_t count)
{
    if (!vector_reserve(&to->launches, from->launches.count) ||
        !vector_reserve(&to->buffers, from->buffers.count))
        return false;
    move_last(to, from, count);
    return true;
}

bool launch_record_is_whole(const struct launch_record *record)
{
    size_t buffers = 0;

    vector_each (launch, &record->launches)
        buffers += launch->buffer_count;
    return buffers == record->buffers.count;
}

void launch_record_free(struct launch_record *record)
{
    vector_free(&record->launches);
    vector_free(&record->buffers);
}
