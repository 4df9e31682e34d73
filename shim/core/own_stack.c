#include "shim/core/own_stack.h"

#include <sys/mman.h>

#include "tracker/base/memory.h"
#include "tracker/base/os.h"

enum {
    STACK_BYTES = 512 << 10,
    GUARD_BYTES = 64 << 10,
    /* Work that ends in a jump to syscall() reads a seventh argument from above its frame. */
    HEADROOM = 64
};

/* In own_stack_entry.S. */
__attribute__((visibility("hidden"))) void call_on_stack(void *argument, void (*work)(void *),
                                                         void *top);

static char *_Atomic spare;

void run_on_own_stack(void (*work)(void *argument), void *argument)
{
    char *stack = atomic_exchange(&spare, NULL);
    struct signal_guard signal_guard;

    if (!stack && (stack = memory_get(STACK_BYTES)))
        mprotect(stack, GUARD_BYTES, PROT_NONE);
    signal_guard_enter(&signal_guard);
    if (stack)
        call_on_stack(argument, work, stack + STACK_BYTES - HEADROOM);
    else
        work(argument);
    signal_guard_leave(&signal_guard);
    memory_put(atomic_exchange(&spare, stack), STACK_BYTES);
}
