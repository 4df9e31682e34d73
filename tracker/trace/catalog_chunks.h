/* The catalog, in a trace. */
#ifndef TRACKER_TRACE_CATALOG_CHUNKS_H
#define TRACKER_TRACE_CATALOG_CHUNKS_H

#include "tracker/base/table.h"
#include "tracker/events/catalog.h"
#include "tracker/trace/wire.h"

/* How many entries of each table have been written. */
struct catalog_cursor {
    uint32_t counts[CATALOG_TABLES];
};

/* Adds chunks for the entries past the cursor, and moves it. With `wanted`, whose keys are ids and
 * whose tags are tables, the others are left as holes. */
void catalog_chunks_write(struct buffer *out, const struct catalog *catalog,
                          struct catalog_cursor *cursor, const struct table *wanted);

/* Reads one chunk. False when it goes past the catalog's limits. */
bool catalog_chunks_read(struct wire *wire, struct catalog *catalog);

#endif
