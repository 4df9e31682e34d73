/* Which of a vendor's blocks other things can lie in. */
#ifndef TRACKER_EVENTS_ADDRESSES_H
#define TRACKER_EVENTS_ADDRESSES_H

#include <stdbool.h>

#include "tracker/events/event.h"

/* Device memory that is named by its address, in whichever space. Handles and arrays are opaque. */
static inline bool event_gives_addresses(const struct event *event)
{
    return event->type == EVENT_ALLOC && event->device != DEVICE_PINNED &&
           event->kind != KIND_ARRAY && !(event->flags & FLAG_HANDLE);
}

#endif
