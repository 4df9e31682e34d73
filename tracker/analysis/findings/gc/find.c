/* Finds the sites of which much waited for the collector, and by habit. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/gc/gc.h"

/* What must have waited: this many bytes, and this part of the peak of allocated. */
enum {
    LEAST_BYTES = 1 << 20,
    PART_IF_REPEATED = 100,
    PART_IF_ONCE = 10
};
enum {
    PART_OF_FREES = 4
};

/* The collector's flag is the interpreter's, so another thread's ordinary frees see it now and
 * then. Tensors in a cycle see it far more often than that. */
static bool is_habit(const struct ledger *ledger, const struct gc_wait *wait)
{
    uint64_t freed = 0;

    vector_each (account, &ledger->accounts) {
        if (account->key.stack == wait->stack && account->key.device == wait->device &&
            account->key.class >= ACCOUNT_TENSORS)
            freed += account->allocations - account->now.blocks;
    }
    return wait->tensors * PART_OF_FREES >= freed;
}

void gc_find(struct report *report, const struct ledger *ledger)
{
    vector_each (wait, &ledger->gc_waits.sites) {
        uint64_t peak = ledger->devices[wait->device]->gauges[ALLOCATED].peak;

        if (wait->most >= LEAST_BYTES &&
            wait->most >= peak / (wait->collections > 1 ? PART_IF_REPEATED : PART_IF_ONCE) &&
            is_habit(ledger, wait))
            findings_add(
                report, ledger,
                (struct finding){
                    .kind = FINDING_GC,
                    .device = wait->device,
                    .bytes = wait->most,
                    .stack = wait->stack,
                    .facts = {[GC_TENSORS] = wait->tensors, [GC_COLLECTIONS] = wait->collections}});
    }
}
