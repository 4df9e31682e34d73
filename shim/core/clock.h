/* CLOCK_MONOTONIC at less than half the price, for the times of events.
 *
 * Each thread reads the real clock once a millisecond and counts the processor's ticks in between,
 * so no error builds up. Ticks are used only while their rate holds from one reading to the next:
 * a counter that jumps or changes pace costs at most a millisecond, once. */
#ifndef SHIM_CORE_CLOCK_H
#define SHIM_CORE_CLOCK_H

#include <stdint.h>

struct clock_anchor {
    uint64_t ticks, time; /* one moment on both clocks */
    uint64_t rate;        /* nanoseconds in 2^32 ticks */
    uint64_t reach;       /* for how many ticks it may be used */
};

extern _Thread_local struct clock_anchor clock_anchor;

static inline uint64_t clock_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* Takes a reading of both clocks into account. */
void clock_anchor_move(struct clock_anchor *anchor, uint64_t ticks, uint64_t time);
uint64_t clock_read_and_anchor(void);

/* It can step back a little at a new anchor. */
static inline uint64_t clock_quick(void)
{
    uint64_t passed = clock_ticks() - clock_anchor.ticks;

    if (__builtin_expect(passed >= clock_anchor.reach, 0))
        return clock_read_and_anchor();
    return clock_anchor.time + (passed * clock_anchor.rate >> 32);
}

#endif
