#include "shim/calls/oom.h"

#include <errno.h>
#include <stdlib.h>

#include "shim/calls/caller_kind.h"
#include "shim/core/devices.h"
#include "shim/core/fork.h"
#include "shim/core/session.h"
#include "shim/holders/at_failure.h"
#include "shim/loader/vendor.h"
#include "shim/output/alert.h"
#include "shim/output/trace_writer.h"
#include "shim/stacks/stacks.h"

enum {
    AWAITED_SLOTS = 31,
    /* A search may get this many other buffers before it tries the refused one again. */
    GRANTS_IN_A_STREAK = 16
};
/* The bit past the slots: a launch, and then a wait, will show that the job has gone on working. */
#define AWAITS_WORK (1u << AWAITED_SLOTS)

/* A bit for each slot in use. A slot holds a refused call's key, and its device above that. */
_Atomic uint32_t oom_awaited[EFFECTS];
static _Atomic uint64_t awaited_calls[EFFECTS][AWAITED_SLOTS];

_Thread_local uint32_t oom_streaks[2];
static _Thread_local uint8_t grants_left[2];
static _Atomic uint32_t last_streak;

static _Thread_local struct {
    uint64_t head; /* of the ring, just afterwards */
    const struct hook *hook;
    void *target;
} last_told;

bool oom_was_told(uint64_t began)
{
    return last_told.head > began;
}

/* A launch does not note when it began. It passes two wrappers only by way of another tool's. */
static bool was_told_beneath(const struct attempt *attempt)
{
    if (attempt->hook->effect == EFFECT_LAUNCH)
        return last_told.hook == attempt->hook && last_told.target != attempt->target;
    return oom_was_told(attempt->began);
}

void oom_publish_harmless(struct event *refusal)
{
    session_publish(refusal);
    last_told.head = ring_head(&session.reporter.ring);
    last_told.hook = NULL;
}

void oom_publish(struct event *refusal, bool is_final)
{
    bool is_pinned = refusal->device == DEVICE_PINNED;
    uint32_t *streak = &oom_streaks[is_pinned];

    while (!*streak)
        *streak = ++last_streak;
    if (is_final)
        *streak = 0;
    grants_left[is_pinned] = GRANTS_IN_A_STREAK;
    refusal->streak = *streak;
    oom_publish_harmless(refusal);
    alert_soon();
    if (!is_pinned)
        holders_expect_failure();
    /* A job that has run out of memory is often killed next. */
    trace_writer_flush();
}

void oom_tell_granted(const struct event *granted)
{
    bool is_pinned = granted->device == DEVICE_PINNED;
    uint32_t *streak = &oom_streaks[is_pinned];

    session_publish(&(struct event){.type = EVENT_RETRIED,
                                    .device = granted->device,
                                    .streak = *streak,
                                    .size = granted->size,
                                    .kind = granted->kind,
                                    .flags = granted->flags & FLAG_FRAMEWORK,
                                    .stack = granted->stack ? granted->stack
                                                            : stacks_take(OWNER_IS_BEYOND_VENDOR)});
    if (!--grants_left[is_pinned])
        *streak = 0;
    oom_awaited[EFFECT_WAIT] &= ~AWAITS_WORK;
    oom_awaited[EFFECT_LAUNCH] |= AWAITS_WORK;
}

/* A launch alone shows nothing: it succeeds with a null pointer too. */
static void note_work(enum effect effect)
{
    if (!(oom_awaited[effect] & AWAITS_WORK) ||
        !(atomic_fetch_and(&oom_awaited[effect], ~AWAITS_WORK) & AWAITS_WORK))
        return;
    if (effect == EFFECT_LAUNCH)
        oom_awaited[EFFECT_WAIT] |= AWAITS_WORK;
    else
        session_publish(&(struct event){.type = EVENT_RETRIED});
}

static enum activity activity_of(const struct attempt *attempt)
{
    return attempt->activity ? attempt->activity : ACTIVITY_OTHER;
}

/* Never 0. A call that its body did not describe is retried by the same function alone. */
static uint32_t key_of(const struct attempt *attempt)
{
    uintptr_t subject = attempt->activity ? attempt->subject : (uintptr_t)attempt->hook;

    return (uint32_t)(((uint64_t)subject * ACTIVITIES + attempt->activity) *
                          UINT64_C(0x9e3779b97f4a7c15) >>
                      32) |
           1;
}

static uint64_t entry_of(const struct attempt *attempt, int device)
{
    return (uint64_t)device << 32 | key_of(attempt);
}

/* The slot whose entry is this one in the bits of the mask, or -1. */
static int find_awaited(enum effect effect, uint64_t entry, uint64_t mask)
{
    for (uint32_t used = oom_awaited[effect] & ~AWAITS_WORK; used; used &= used - 1) {
        if (!((awaited_calls[effect][__builtin_ctz(used)] ^ entry) & mask))
            return __builtin_ctz(used);
    }
    return -1;
}

/* With no slot left, the failure stands whatever follows. */
static void await(enum effect effect, uint64_t entry)
{
    if (find_awaited(effect, entry, UINT64_MAX) >= 0)
        return;
    for (unsigned slot = 0; slot < AWAITED_SLOTS; slot++) {
        if (atomic_compare_exchange_strong(&awaited_calls[effect][slot], &(uint64_t){0}, entry)) {
            oom_awaited[effect] |= 1u << slot;
            return;
        }
    }
}

void oom_refused(const struct attempt *attempt, int device, uint64_t taken)
{
    struct event event = {.type = EVENT_NO_ROOM,
                          .device = (uint8_t)device,
                          .activity = activity_of(attempt),
                          .subject = key_of(attempt),
                          .total = taken};

    if (device == NO_DEVICE || was_told_beneath(attempt) || !session_start())
        return;
    event.name = catalog_add_name(&session.catalog, attempt->hook->symbol);
    event.stack = stacks_take(OWNER_IS_BEYOND_VENDOR);
    event.flags = FLAG_OUT_OF_MEMORY;
    caller_kind_mark(&event);
    oom_publish(&event, false);
    last_told.hook = attempt->hook;
    last_told.target = attempt->target;
    await(attempt->hook->effect, entry_of(attempt, device));
}

void oom_succeeded(const struct attempt *attempt, int device)
{
    enum effect effect = attempt->hook->effect;
    int slot = find_awaited(effect, entry_of(attempt, device), UINT64_MAX);

    /* Only the thread that clears the bit frees the slot. */
    if (slot < 0 || !(atomic_fetch_and(&oom_awaited[effect], ~(1u << slot)) & 1u << slot))
        return;
    awaited_calls[effect][slot] = 0;
    session_publish(&(struct event){.type = EVENT_RETRIED,
                                    .device = (uint8_t)device,
                                    .activity = activity_of(attempt),
                                    .subject = key_of(attempt)});
}

static const struct vendor *vendor_of(const struct hook *hook)
{
    const struct vendor *const *vendor = &registry_at(vendors, 0);

    while ((uintptr_t)hook - (uintptr_t)(*vendor)->hooks >= (*vendor)->hook_count * sizeof *hook)
        vendor++;
    return *vendor;
}

static void review_error(const struct attempt *attempt, int result)
{
    const struct vendor *vendor = vendor_of(attempt->hook);
    int device;

    if (labs(result) != vendor->out_of_memory || was_told_beneath(attempt))
        return;
    device = vendor->device_of(attempt);
    oom_refused(attempt, device, vendor->taken_of ? vendor->taken_of(device) : 0);
}

void oom_review(struct attempt attempt, int result)
{
    int saved = errno;

    if (!result)
        note_work(attempt.hook->effect);
    if (result)
        review_error(&attempt, result);
    else if (find_awaited(attempt.hook->effect, key_of(&attempt), UINT32_MAX) >= 0)
        oom_succeeded(&attempt, vendor_of(attempt.hook)->device_of(&attempt));
    errno = saved;
}

static void forget_refusals(void)
{
    for (enum effect effect = 0; effect < EFFECTS; effect++) {
        oom_awaited[effect] = 0;
        for (size_t slot = 0; slot < AWAITED_SLOTS; slot++)
            awaited_calls[effect][slot] = 0;
    }
    oom_streaks[0] = oom_streaks[1] = 0;
    last_told.head = 0;
    last_told.hook = NULL;
}
AFTER_FORK(forget_refusals);
