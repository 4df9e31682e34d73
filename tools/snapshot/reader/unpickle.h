/* Reads a pickle as data, in one pass and with no recursion. Nothing in it is looked up or called.
 */
#ifndef TOOLS_SNAPSHOT_READER_UNPICKLE_H
#define TOOLS_SNAPSHOT_READER_UNPICKLE_H

#include "tools/snapshot/reader/records.h"
#include "tools/snapshot/snapshot.h"

enum {
    DEEPEST_NESTING = 64
};

/* It starts as all zeros. */
struct unpickler {
    struct contents *contents;
    const struct snapshot_file *file;
    ARRAY(uint8_t) window;
    const uint8_t *at, *end;
    uint64_t bytes_read;
    ARRAY(struct value) stack;
    ARRAY(uint32_t) memo;
    ARRAY(uint64_t) numbers;           /* that the memo has */
    size_t marks[DEEPEST_NESTING + 1]; /* heights of the stack; the first is 0 */
    unsigned depth;
};

void unpickle(struct unpickler *reader, const struct snapshot_file *file,
              struct contents *contents);
void unpickler_free(struct unpickler *reader, struct allowance *allowance);

#endif
