/* What held each device's memory at one moment, for the formats that are a list of stacks. */
#ifndef TOOLS_EXPORT_SHARED_STACK_TABLE_H
#define TOOLS_EXPORT_SHARED_STACK_TABLE_H

#include "tools/export/export.h"

/* The blocks of one stack, owner, scope and kind. Texts are the host's own bytes. */
struct stack_row {
    uint32_t stack, owner;
    const char *scope; /* "outer/inner", or empty */
    const char *kind;  /* "tensor", or the kind of the vendor's block */
    uint64_t in_use, blocks, reserved;
    uint64_t allocations, turnover; /* in all that was read of the trace */
};

struct stack_table {
    const struct report *report;
    const char *device; /* "cuda:0" */
    uint64_t time;
    VECTOR(struct stack_row) rows; /* most in use first; some hold nothing at this moment */
};

typedef void stack_table_visitor(void *argument, const struct stack_table *table);

/* Visits each device of each trace, at its peak of memory in use or at the request's moment.
 * False once it has named every trace that cannot be read. */
bool stack_tables_visit(const struct export_request *request, stack_table_visitor *visit,
                        void *argument);

/* Less the driver's own frames. Innermost first. */
struct row_frames {
    const uint32_t *ids;
    uint32_t count;
};
struct row_frames stack_row_frames(const struct catalog *catalog, const struct stack_row *row);

/* One line of valid UTF-8: "outer (train.py:4);inner (libc10.so)". It always ends with a bracket.
 */
void stack_row_fold(struct buffer *out, const struct catalog *catalog, const struct stack_row *row);
/* The same for a name that goes between semicolons. */
void fold_name(struct buffer *out, const char *name);

#endif
