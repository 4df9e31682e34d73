/* Events as the tests write them. Further designated fields may follow the named arguments. */
#ifndef TESTS_UNIT_EVENTS_H
#define TESTS_UNIT_EVENTS_H

#include "tracker/events/event.h"

#define EVENT(what, ...) ((struct event){.type = EVENT_##what, __VA_ARGS__})
#define ALLOC(on, at, bytes, ...) \
    EVENT(ALLOC, .device = (on), .address = (at), .size = (bytes), __VA_ARGS__)
#define FREE(at, ...) EVENT(FREE, .address = (at), __VA_ARGS__)

#define HANDLE(on, name, bytes, ...) \
    ALLOC(on, name, bytes, .kind = KIND_VMM, .flags = FLAG_HANDLE, __VA_ARGS__)
#define HANDLE_REFUSED(on) \
    EVENT(FAILED, .device = (on), .kind = KIND_VMM, .flags = FLAG_HANDLE | FLAG_OUT_OF_MEMORY)

#endif
