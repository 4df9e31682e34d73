/* Packs the events that the ledger is given, for whoever writes the trace to collect. It is guarded
 * by the ledger's lock, never waits, and starts as all zeros, which is off. */
#ifndef TRACKER_TRACE_RECORDER_H
#define TRACKER_TRACE_RECORDER_H

#include <stdatomic.h>

#include "tracker/ledger/books/books.h"
#include "tracker/trace/codec.h"

struct recorder {
    struct codec *codec; /* NULL while it is off */
    struct buffer packed;
    bool gave_up;          /* nobody collected in time, or memory ran out: events are missing */
    _Atomic uint32_t bell; /* set, and woken, when there is something to collect */
    void (*hurry)(void);   /* called once much has gathered, so that a busy job piles up no more */
};

void recorder_start(struct recorder *recorder, void (*hurry)(void));
/* What has been packed can still be collected. */
void recorder_stop(struct recorder *recorder);
/* Call it once the ledger has applied the event, if the recorder is on. */
void recorder_add(struct recorder *recorder, const struct ledger *ledger,
                  const struct event *event);
void recorder_notify(struct recorder *recorder);

#endif
