/* What the events of a search of the job's objects say. Traces store these numbers. */
#ifndef TRACKER_EVENTS_HOLDERS_H
#define TRACKER_EVENTS_HOLDERS_H

enum search_reason {
    SEARCH_NONE = 0,
    SEARCH_AT_FAILURE = 1,
    SEARCH_AT_GROWTH = 2,
    SEARCH_ON_REQUEST = 3,
    SEARCH_OF_OPTIMIZERS = 4, /* it shows only roles, and has no holders */
    SEARCH_REASONS = 5
};

/* How a holder keeps most of its bytes. */
enum via {
    VIA_UNKNOWN = 0, /* there has been no search */
    VIA_NATIVE = 1,  /* no object leads to them */
    VIA_OBJECT = 2,
    VIA_GRAPH = 3,
    VIA_EXCEPTION = 4,
    VIA_CYCLE = 5,
    VIAS = 6
};

enum {
    MOST_HOLDERS = 100 /* of a device that have a row of their own */
};

#endif
