/* Writes a trace of made-up events, with nothing in it from the machine that it runs on. */
#ifndef TESTS_SUPPORT_WRITER_H
#define TESTS_SUPPORT_WRITER_H

#include <stdio.h>

#include "tracker/analysis/report.h"
#include "tracker/trace/catalog_chunks.h"
#include "tracker/trace/codec.h"

/* It starts as all zeros. */
struct writer {
    FILE *file;
    struct process process;
    struct catalog catalog;
    struct catalog_cursor cursor;
    struct codec codec;
    struct buffer packed;
};

/* These end the program if the file cannot be written. */
void save(const char *path, const struct buffer *contents);
void writer_open(struct writer *writer, const char *path, int32_t rank);
void writer_add(struct writer *writer, const struct event *event);
/* Writes the catalog's new entries, the events added since the last flush, and a tick. */
void writer_flush(struct writer *writer);
/* Ends the trace as an exit does, unless the process has an end. The catalog is left for the caller
 * to free. */
void writer_close(struct writer *writer);

/* The event that describes device 1 as cuda:0. */
struct event writer_device(struct writer *writer, uint64_t capacity);

#endif
