/* The framing of a trace. docs/internals/trace-format.md describes the whole format. */
#ifndef TRACKER_TRACE_FORMAT_H
#define TRACKER_TRACE_FORMAT_H

#include <stdint.h>

#include "tracker/base/buffer.h"
#include "tracker/base/os.h"

/* A running process adds to its trace at least this often. */
#define TICK_INTERVAL (5 * SECOND)

#define TRACE_EXTENSION "mtrace"
#define TRACE_MAGIC "\x89MTRACE\n"
enum {
    TRACE_VERSION = 2,
    MAGIC_BYTES = 8,
    TRACE_HEADER_BYTES = 12,
    CHUNK_HEADER_BYTES = 16
};
enum {
    LARGEST_CHUNK = 16 << 20
};

enum chunk_type {
    CHUNK_PROCESS = 1,
    CHUNK_TICK = 2,
    CHUNK_CATALOG = 3,
    CHUNK_EVENTS = 4,
    CHUNK_SUMMARY = 5
};

/* The header has its own checksum, so that a damaged length is not taken for a cut file. */
struct chunk_header {
    uint32_t type, length, payload_checksum, checksum;
};
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they lie");

/* CRC-32, as in zlib. */
uint32_t checksum(const void *data, size_t length);

void trace_add_header(struct buffer *out);
/* The payload is what is added to `out` between the two. */
size_t chunk_begin(struct buffer *out);
void chunk_end(struct buffer *out, size_t start, enum chunk_type type);

#endif
