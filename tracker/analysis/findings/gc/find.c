/* Finds the sites of which much waited for the collector, and by habit. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/gc/dead.h"
#include "tracker/analysis/findings/gc/gc.h"
#include "tracker/ledger/totals/accounts.h"

/* What must have waited: this many bytes, and this part of the peak of allocated. */
enum {
    LEAST_BYTES = 1 << 20,
    PART_IF_REPEATED = 100,
    PART_IF_ONCE = 10
};
enum {
    PILE = 4, /* tensors */
    PART_OF_FREES = 4,
    PART_OF_SCRIPT = 16
};

static bool is_site_of(const struct account *account, const struct gc_wait *wait)
{
    return account->key.stack == wait->stack && account->key.device == wait->device &&
           account->key.class >= ACCOUNT_TENSORS;
}

/* The collector's flag is the interpreter's, so another thread's ordinary frees see it now and
 * then. Tensors in a cycle go in a pile, or see it nearly every time. A site in a model makes a
 * tensor for each layer, so "every time" is also counted by what the script itself makes. */
static bool is_habit(const struct ledger *ledger, const struct gc_wait *wait)
{
    uint64_t freed = 0;

    if (wait->most_together >= PILE ||
        (wait->collections >= PILE && ledger->growth.progress.in_layers &&
         wait->tensors * PART_OF_SCRIPT >= ledger->growth.progress.in_script))
        return true;
    vector_each (account, &ledger->accounts) {
        if (is_site_of(account, wait))
            freed += account->allocations - account->now.blocks;
    }
    return wait->tensors * PART_OF_FREES >= freed;
}

/* Known only if what the site held at the peak is about what waited. One was still in use. */
static uint64_t saving_of(const struct ledger *ledger, const struct gc_wait *wait)
{
    uint64_t one = wait->most / (wait->most_together ? wait->most_together : 1), held = 0;

    vector_each (account, &ledger->accounts) {
        if (is_site_of(account, wait))
            held += account_holding(ledger, account, AT_ALLOCATED_PEAK).bytes[ALLOCATED];
    }
    return held >= PILE * one && held <= wait->most + wait->most / 10 + one ? held - one : 0;
}

const struct holder *gc_dead_holder(const struct device *device)
{
    vector_each (holder, &device->holders.rows) {
        if (holder->names.via == VIA_CYCLE)
            return holder->bytes >= LEAST_BYTES &&
                           holder->bytes >= device->gauges[ALLOCATED].peak / PART_IF_ONCE
                       ? holder
                       : NULL;
    }
    return NULL;
}

/* A job may die before the collector has ever come round to them. */
static void add_dead(struct report *report, const struct ledger *ledger, uint8_t device)
{
    const struct holder *dead = gc_dead_holder(ledger->devices[device]);
    bool is_told = false;

    vector_each (finding, &report->findings) {
        if (finding->kind != FINDING_GC || finding->device != device)
            continue;
        vector_each (holder, &ledger->devices[device]->holders.rows) {
            if (holder->names.via == VIA_CYCLE && holder->stack == finding->stack)
                finding->holder = holder->names;
        }
        is_told |= dead && finding->stack == dead->stack;
    }
    if (dead && !is_told)
        findings_add(report, ledger,
                     (struct finding){.kind = FINDING_GC,
                                      .device = device,
                                      .bytes = dead->bytes,
                                      .stack = dead->stack,
                                      .holder = dead->names,
                                      .facts = {[GC_TENSORS] = dead->tensors}});
}

void gc_find(struct report *report, const struct ledger *ledger)
{
    vector_each (wait, &ledger->gc_waits.sites) {
        uint64_t peak = ledger->devices[wait->device]->gauges[ALLOCATED].peak;

        if (wait->most >= LEAST_BYTES &&
            wait->most >= peak / (wait->collections > 1 ? PART_IF_REPEATED : PART_IF_ONCE) &&
            is_habit(ledger, wait))
            findings_add(report, ledger,
                         (struct finding){.kind = FINDING_GC,
                                          .device = wait->device,
                                          .bytes = wait->most,
                                          .stack = wait->stack,
                                          .facts = {[GC_TENSORS] = wait->tensors,
                                                    [GC_COLLECTIONS] = wait->collections,
                                                    [GC_SAVES] = saving_of(ledger, wait)}});
    }
    for (size_t id = DEVICE_PINNED + 1; id < MAX_DEVICES; id++) {
        if (ledger->devices[id])
            add_dead(report, ledger, (uint8_t)id);
    }
}
