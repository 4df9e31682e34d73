/* Each tensor's role, as the report would give it. Only a tensor's death or the trace's end settles
 * that, so the first pass learns it for the second. It takes a byte for each event. */
#ifndef TOOLS_EXPORT_HTML_TENSOR_ROLES_H
#define TOOLS_EXPORT_HTML_TENSOR_ROLES_H

#include "tracker/ledger/books/books.h"

struct tensor_roles {
    VECTOR(uint8_t) by_birth;
    const struct ledger *at_end;
};

/* Once, before any thread reads a trace. */
void tensor_roles_install(void);
/* From the trace that this thread reads, until it is finished. */
void tensor_roles_start(struct tensor_roles *roles);
/* The ledger, which may be NULL, must outlive the roles. */
void tensor_roles_finish(struct tensor_roles *roles, const struct ledger *at_end);
/* The tensor may be of any replay of the same trace. */
enum role tensor_roles_of(const struct tensor_roles *roles, const struct block *tensor);

#endif
