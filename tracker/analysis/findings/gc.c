/* Tensors that were dead, but waited for Python's cycle collector. */
#include "tracker/analysis/findings/findings.h"
#include "tracker/base/units.h"

enum {
    TENSORS = 0,
    COLLECTIONS = 1
};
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
    vector_each (wait, &ledger->incidents.waits) {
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
                    .facts = {[TENSORS] = wait->tensors, [COLLECTIONS] = wait->collections}});
    }
}

void gc_explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    buffer_format(out, "Up to %s from ", format_size(finding->bytes).text);
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, " was dead but stayed on ");
    finding_write_device(out, report, finding);
    buffer_format(out, " until Python's cycle collector ran (%s tensor%s in %s collection%s). ",
                  format_count(facts[TENSORS]).text, facts[TENSORS] == 1 ? "" : "s",
                  format_count(facts[COLLECTIONS]).text, facts[COLLECTIONS] == 1 ? "" : "s");
    buffer_add_text(out, "Break the reference cycle that holds them, such as a kept exception or "
                         "an object that refers to itself.");
}
