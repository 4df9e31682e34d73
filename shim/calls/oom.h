/* Out-of-memory answers, and the retries that cancel them. Every wrapper ends here, so an
 * answer that the call's own body did not record is recorded all the same. */
#ifndef SHIM_CALLS_OOM_H
#define SHIM_CALLS_OOM_H

#include "shim/loader/hooks.h"
#include "tracker/events/event.h"

/* As in struct call. */
struct attempt {
    const struct hook *hook;
    void *target;
    uint64_t began;
    uintptr_t subject;
    enum activity activity;
};

/* By effect: not 0 while some refused call may yet be tried again. */
extern __attribute__((visibility("hidden"))) _Atomic uint32_t oom_awaited[EFFECTS];
/* The number of this thread's streak of refusals, or 0: of a device's memory, and of pinned. */
extern _Thread_local uint32_t oom_streaks[2];

static inline bool oom_may_concern(enum effect effect, int result)
{
    return __builtin_expect(
        (uint32_t)result | atomic_load_explicit(&oom_awaited[effect], memory_order_relaxed), 0);
}

/* For a call of which oom_may_concern holds. It keeps errno. */
__attribute__((cold)) void oom_review(struct attempt attempt, int result);

/* Its two halves, for a vendor that has no table of hooks. */
void oom_refused(const struct attempt *attempt, int device, uint64_t taken);
void oom_succeeded(const struct attempt *attempt, int device);

/* Has a wrapper beneath the call that began then recorded a refusal? */
bool oom_was_told(uint64_t began);
/* Publishes a refusal as part of the thread's streak, and has it written out. A final one reaches
 * the user's own code as an error, so asking for less does not undo it. */
void oom_publish(struct event *refusal, bool is_final);
/* One that is no failure, and so raises no alarm. */
void oom_publish_harmless(struct event *refusal);

__attribute__((cold)) void oom_tell_granted(const struct event *granted);

/* Comes before the event of a block or a tensor. */
static inline void oom_note_granted(const struct event *granted)
{
    if (__builtin_expect(oom_streaks[granted->device == DEVICE_PINNED], 0))
        oom_tell_granted(granted);
}

#endif
