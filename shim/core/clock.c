#include "shim/core/clock.h"

#include "tracker/base/os.h"

enum {
    STEADY_WITHIN = 1024 /* one part in this many: a microsecond over an anchor's life */
};
#define ANCHOR_LIFE MILLISECOND

_Thread_local struct clock_anchor clock_anchor;

void clock_anchor_move(struct clock_anchor *anchor, uint64_t ticks, uint64_t time)
{
    uint64_t passed = time - anchor->time, counted = ticks - anchor->ticks, rate, change;

    /* Too short a stretch to measure a rate on. */
    if (passed < ANCHOR_LIFE / 2) {
        anchor->reach = 0;
        return;
    }
    /* In integers, since the host may have floating-point traps on. */
    for (; passed >> 32; passed /= 2)
        counted /= 2;
    rate = counted ? (passed << 32) / counted : 0;
    change = rate > anchor->rate ? rate - anchor->rate : anchor->rate - rate;
    /* A signal handler must not find half an anchor in use. */
    anchor->reach = 0;
    atomic_signal_fence(memory_order_seq_cst);
    anchor->ticks = ticks;
    anchor->time = time;
    anchor->rate = rate;
    atomic_signal_fence(memory_order_seq_cst);
    anchor->reach = change < rate / STEADY_WITHIN ? (ANCHOR_LIFE << 32) / rate : 0;
}

uint64_t clock_read_and_anchor(void)
{
    uint64_t time = clock_now();

    clock_anchor_move(&clock_anchor, clock_ticks(), time);
    return time;
}
