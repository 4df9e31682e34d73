/* A holder's names in a summary, for the view of them and for findings. */
#ifndef TRACKER_TRACE_VIEWS_HOLDER_NAMES_H
#define TRACKER_TRACE_VIEWS_HOLDER_NAMES_H

#include "tracker/ledger/books/holders.h"
#include "tracker/trace/section.h"

static inline void wire_holder_names(struct section *section, struct holder_names *names)
{
    WIRE(section, 1, names->path);
    WIRE(section, 2, names->function);
    WIRE(section, 3, names->shared_with);
    WIRE(section, 4, names->largest_path);
    WIRE(section, 5, names->shape);
    WIRE_CHOICE(section, 6, names->via, VIAS - 1);
    WIRE_UP_TO(section, 7, names->are_alike, 1);
    WIRE_UP_TO(section, 8, names->is_view, 1);
}

#endif
