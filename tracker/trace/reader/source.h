/* Hands out the whole, checked chunks of a trace, from a file that may grow or from memory. */
#ifndef TRACKER_TRACE_READER_SOURCE_H
#define TRACKER_TRACE_READER_SOURCE_H

#include <sys/stat.h>

#include "tracker/trace/format.h"
#include "tracker/trace/wire.h"

struct source {
    struct buffer path; /* empty for bytes in memory */
    const uint8_t *memory;
    size_t memory_length;
    int descriptor;                                         /* or -1 */
    char identity[TRACE_HEADER_BYTES + CHUNK_HEADER_BYTES]; /* the first bytes */
    ino_t inode;
    uint32_t version;
    uint64_t position; /* after the last whole chunk */
    bool has_remainder;
    struct buffer scratch;
    char error[200];
};

enum source_state {
    SOURCE_CHUNK,
    SOURCE_DRAINED,
    SOURCE_REPLACED,
    SOURCE_BAD
};

/* A payload lasts until the next call. After SOURCE_REPLACED the chunks start from the first. */
enum source_state source_next(struct source *source, enum chunk_type *type, struct wire *payload);
__attribute__((format(printf, 2, 3))) enum source_state source_fail(struct source *source,
                                                                    const char *format, ...);
void source_free(struct source *source);

#endif
