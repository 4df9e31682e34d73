/* Finds the blocks that are freed while they are registered, or left behind afterwards. */
#ifndef TRACKER_LEDGER_MISUSE_REGISTRATIONS_H
#define TRACKER_LEDGER_MISUSE_REGISTRATIONS_H

#include "tracker/ledger/books/books.h"

void registrations_apply(struct ledger *ledger, const struct event *event);
/* These are for blocks with BLOCK_IN_REGISTRATION. A block that was not freed went with its group.
 */
void registrations_note_free(struct ledger *ledger, uint32_t id, uint32_t stack);
void registrations_drop_block(struct ledger *ledger, uint32_t id, bool was_freed);
void registrations_free(struct registrations *registrations);

#endif
