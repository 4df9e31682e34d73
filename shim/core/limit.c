#include "shim/core/limit.h"

#include "shim/core/device_id.h"
#include "shim/core/handle_holds.h"
#include "shim/core/session.h"
#include "tracker/ledger/totals/pools.h"

/* Past this, the calls that a request is waiting for are taken to succeed. */
#define CLAIM_TIMEOUT (2 * SECOND)
#define RETRY (MILLISECOND / 10)

/* By device id. The two sums only rise; their difference is what calls in flight have claimed. */
static struct budget {
    uint64_t cap;
    uint64_t claimed; /* under the ledger's lock */
    _Atomic uint64_t settled;
    _Atomic uint32_t exempt_kinds; /* a bit for each */
} budgets[MAX_DEVICES];

static _Thread_local struct {
    struct budget *budget;
    uint64_t bytes;
} claim;

enum decision {
    FITS,
    TOO_LARGE,
    DEPENDS_ON_OTHERS
};

uint64_t limit_cap_for(int index, uint64_t capacity)
{
    return limits_cap(&process_setup.settings.limit, index, capacity);
}

void limit_open(int device, uint64_t cap)
{
    if (limit_is_set())
        budgets[device] = (struct budget){.cap = cap};
}

uint64_t limit_of_device(int device)
{
    return budgets[device].cap;
}

void limit_exempt(int device, enum memory_kind kind)
{
    if (limit_is_set() && device != NO_DEVICE)
        budgets[device].exempt_kinds |= 1u << kind;
}

static uint64_t reserved_in(const struct ledger *ledger, int id)
{
    uint64_t bytes = ledger->devices[id] ? ledger->devices[id]->gauges[RESERVED].current : 0;
    uint32_t exempt = budgets[id].exempt_kinds;

    for (size_t i = 1; exempt && i < ledger->accounts.count; i++) {
        const struct account *account = &ledger->accounts.items[i];

        if (account->key.device == id && exempt >> account->key.kind & 1)
            bytes -= account->now.bytes[RESERVED];
    }
    return bytes;
}

uint64_t limit_reserved(int device)
{
    struct signal_guard signal_guard;
    uint64_t reserved;

    if (device == NO_DEVICE)
        return 0;
    holds_check();
    signal_guard_enter(&signal_guard);
    reserved = reserved_in(reporter_lock(&session.reporter, PRODUCER_TIMEOUT), device);
    reporter_unlock(&session.reporter);
    signal_guard_leave(&signal_guard);
    return reserved;
}

/* `settled` is read before the ring is drained, so a claim that it covers is in the ledger. One
 * that it does not cover may be there too, or may yet fail, and so is no ground for a refusal. A
 * pool's request may also use the pool's slack. Unlike a driver, we trim no pool to make room. */
static enum decision decide(struct budget *budget, const struct limit_request *request)
{
    uint64_t settled = budget->settled;
    const struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    uint64_t reserved = reserved_in(ledger, request->device);
    uint64_t room = budget->cap > reserved ? budget->cap - reserved : 0;
    enum decision decision = FITS;

    room += request->pool ? pools_slack(ledger, request->pool) : 0;
    if (request->bytes > room)
        decision = TOO_LARGE;
    else if (budget->claimed - settled > room - request->bytes)
        decision = DEPENDS_ON_OTHERS;
    else
        budget->claimed += request->bytes;
    reporter_unlock(&session.reporter);
    return decision;
}

uint64_t limit_claim(struct limit_request request)
{
    struct timeout timeout = timeout_of(CLAIM_TIMEOUT);
    struct signal_guard signal_guard;
    struct budget *budget;
    enum decision decision;

    if (request.device == NO_DEVICE || !request.bytes || !budgets[request.device].cap)
        return 0;
    budget = &budgets[request.device];
    limit_drop_claim();
    holds_check();
    signal_guard_enter(&signal_guard);
    while ((decision = decide(budget, &request)) == DEPENDS_ON_OTHERS && timeout_remains(&timeout))
        nap(RETRY);
    if (decision == FITS) {
        claim.budget = budget;
        claim.bytes = request.bytes;
    }
    signal_guard_leave(&signal_guard);
    return decision == FITS ? 0 : budget->cap;
}

void limit_drop_claim(void)
{
    if (claim.budget)
        claim.budget->settled += claim.bytes;
    claim.budget = NULL;
}
