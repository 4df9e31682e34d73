/* The gaps between the tensors in a framework's segments, and why one that fitted was not taken. */
#ifndef TRACKER_LEDGER_CACHE_FREE_PIECES_H
#define TRACKER_LEDGER_CACHE_FREE_PIECES_H

#include "tracker/ledger/books/books.h"

/* For a request that the framework has just given up on. `cache` is as from cache_of. */
struct pieces cache_find_pieces(const struct ledger *ledger, uint8_t device, uint32_t cache,
                                uint64_t request);

#endif
