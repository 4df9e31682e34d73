/* What held each device's memory at one moment, for the formats that are a list of stacks. */
#ifndef TOOLS_EXPORT_SHARED_STACK_TABLE_H
#define TOOLS_EXPORT_SHARED_STACK_TABLE_H

#include "tools/export/export.h"

/* The blocks of one stack, owner, scope and kind. Texts are the host's own bytes. */
struct holder {
    uint32_t stack, owner;
    const char *scope; /* "outer/inner", or empty */
    const char *kind;  /* "tensor", or the kind of the vendor's block */
    uint64_t in_use, blocks, reserved;
    uint64_t allocations, turnover; /* in all that was read of the trace */
};

struct holders {
    const struct report *report;
    const char *device; /* "cuda:0" */
    uint64_t time;
    VECTOR(struct holder) rows; /* most in use first; some hold nothing at this moment */
};

typedef void holders_visitor(void *argument, const struct holders *holders);

/* Visits each device of each trace, at its peak of memory in use or at the request's moment.
 * False once it has named every trace that cannot be read. */
bool holders_visit(const struct export_request *request, holders_visitor *visit, void *argument);

/* Less the driver's own frames. Innermost first. */
struct holder_frames {
    const uint32_t *ids;
    uint32_t count;
};
struct holder_frames holder_frames(const struct catalog *catalog, const struct holder *holder);

/* One line of valid UTF-8: "outer (train.py:4);inner (libc10.so)". It always ends with a bracket.
 */
void holder_add_stack(struct buffer *out, const struct catalog *catalog,
                      const struct holder *holder);
/* The same for a name that goes between semicolons. */
void holder_add_name(struct buffer *out, const char *name);

#endif
