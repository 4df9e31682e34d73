/* Tells which block or tensor an address lies in, or last lay in. It is fed only while launches are
 * logged. */
#ifndef TRACKER_LEDGER_STORE_ADDRESS_INDEX_H
#define TRACKER_LEDGER_STORE_ADDRESS_INDEX_H

#include "tracker/ledger/books/books.h"

/* Both take a block's id, while the block is in the store. */
void address_index_add(struct ledger *ledger, uint32_t id);
void address_index_remove(struct ledger *ledger, uint32_t id);
/* Fills in what is known of `buffer->address`. With `vendor_knows`, the vendor has just said that
 * there is memory at it. */
void address_index_resolve(const struct ledger *ledger, struct launch_buffer *buffer,
                           bool vendor_knows);
void address_index_free(struct address_index *known);

#endif
