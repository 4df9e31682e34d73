#include "tracker/ledger/growth/piles.h"

#include "tracker/ledger/growth/rises.h"
#include "tracker/ledger/totals/graphs.h"

struct piles piles_at_failure(const struct ledger *ledger, uint8_t device)
{
    struct rises rises = rises_find(ledger, device, ledger->time, ledger->time | 1);
    struct graph_top graph = graphs_piling_up(ledger, device);
    struct piles piles = {0};

    if (graph.bytes > graph.needed)
        piles.unused_graph = (struct pile){.bytes = graph.bytes - graph.needed,
                                           .blocks = graph.tensors,
                                           .rounds = graph.rounds,
                                           .stack = graph.stack,
                                           .is_tensors = true};
    vector_each (rise, &rises.rows) {
        uint64_t live = ledger->accounts.items[rise->account].now.bytes[ALLOCATED];
        uint64_t bytes = rise->pile.bytes < live ? rise->pile.bytes : live;

        if (!rise->stretch->is_open)
            continue;
        if (!piles.growth.bytes) {
            piles.growth = rise->pile;
            piles.growth.bytes = 0;
        } else if (piles.growth.is_one_block == rise->pile.is_one_block) {
            piles.growth.blocks += rise->pile.blocks;
        }
        piles.growth.bytes += bytes;
    }
    vector_free(&rises.rows);
    return piles;
}
