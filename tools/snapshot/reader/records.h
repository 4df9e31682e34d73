/* Turns a pickle's dictionaries and lists into a snapshot's records. */
#ifndef TOOLS_SNAPSHOT_READER_RECORDS_H
#define TOOLS_SNAPSHOT_READER_RECORDS_H

#include "tools/snapshot/reader/contents.h"

/* On the pickle's stack, which may hold a whole history at once. */
struct __attribute__((packed, aligned(4))) value {
    uint32_t handle;
    union __attribute__((packed)) {
        uint64_t number; /* of a SORT_NUMBER, in two's complement */
        struct {
            uint32_t slot;   /* where the memo has it, plus one; or 0 */
            uint32_t height; /* how deep its contents are nested */
        };
    };
};

/* Before any other text is added. */
void records_start(struct contents *contents);
/* These give the handle that the container has with the items in it. */
uint32_t records_fill(struct contents *contents, uint32_t dictionary, const struct value *pairs,
                      size_t count);
uint32_t records_append(struct contents *contents, uint32_t list, const struct value *items,
                        size_t count);
/* With what the whole pickle stands for. */
void records_finish(struct contents *contents, uint32_t whole);

#endif
