/* Reads a trace back into a ledger, one chunk at a time. The file may still be growing. */
#ifndef TRACKER_TRACE_READER_READER_H
#define TRACKER_TRACE_READER_READER_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

struct trace;

/* Events past either bound are not applied, so that `current` is as of that moment. */
struct trace_stop {
    uint64_t time;   /* nanoseconds since the process started */
    uint64_t events; /* such as a report_device's peak_position */
};
#define TRACE_WHOLE ((struct trace_stop){UINT64_MAX, UINT64_MAX})

enum trace_state {
    TRACE_MORE,    /* call again */
    TRACE_DRAINED, /* no whole chunk is left, for now: a later call picks up what has been added */
    TRACE_BAD,     /* see trace_error; only that and trace_close may follow */
};

/* NULL only when there is no memory. No descriptor is held between calls to trace_advance once it
 * has said TRACE_DRAINED, and a file that was replaced meanwhile is read again from its start. */
struct trace *trace_open(const char *path, struct trace_stop stop);
/* The same for bytes in memory, which must outlive it. */
struct trace *trace_open_memory(const void *bytes, size_t length, struct trace_stop stop);
/* The same for what a PyTorch snapshot has become. With no bytes it is bad, for that reason. */
struct trace *trace_open_snapshot(const void *bytes, size_t length, const char *refusal,
                                  struct trace_stop stop);
/* Its `see` is called after each event has been applied. */
struct trace_watcher {
    void (*see)(void *argument, const struct ledger *ledger, const struct event *event);
    void *argument;
};
void trace_watch(struct trace *trace, struct trace_watcher watcher);
enum trace_state trace_advance(struct trace *trace);
void trace_close(struct trace *trace);

/* Names the cause, without the path. */
const char *trace_error(const struct trace *trace);
/* Bytes read so far. */
uint64_t trace_position(const struct trace *trace);
/* Past MEMTRACK_TRACE_MAX a trace holds a summary, and no moment but the peaks and the end. */
bool trace_is_summary(const struct trace *trace);
/* The one that its reports refer to. Frames may be given further names. */
struct catalog *trace_catalog(struct trace *trace);

/* What has been read so far; free it before the next trace_advance. A trace with no last word
 * ends as END_RUNNING if its process seems to be alive, and else as END_KILLED, with a note. */
void trace_report(struct trace *trace, struct report *report);

#endif
