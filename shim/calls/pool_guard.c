/* A cleanup would need libgcc. So pool_guard has a personality routine of its own, which the host's
 * unwinder calls as an exception passes, and which never stops one. */
#include "shim/calls/pool_guard.h"

#include <unwind.h>

#include "shim/calls/pool_hook.h"

struct guarded_call {
    struct pool_call call;
    uint64_t size, began;
};

/* It acts in the search, since nothing is unwound for an exception that ends the process. A thread
 * that is cancelled has no search. */
__attribute__((used)) static _Unwind_Reason_Code on_exception(int version, _Unwind_Action actions)
{
    const struct guarded_call *guarded = (const struct guarded_call *)call_pool;

    (void)version;
    if (!(actions & (_UA_SEARCH_PHASE | _UA_FORCE_UNWIND)))
        return _URC_CONTINUE_UNWIND;
    call_pool = guarded->call.outer;
    if (actions & _UA_SEARCH_PHASE && guarded->call.device != NO_DEVICE &&
        oom_was_told(guarded->began))
        pool_gave_up(&(struct pool_tensor){.size = guarded->size,
                                           .device = guarded->call.device,
                                           .stack = guarded->call.stack},
                     0, true);
    return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) int pool_guard(uint64_t size, uint64_t key,
                                         void (*allocate)(void *context), void *context)
{
    struct guarded_call guarded = {.size = size, .began = ring_head(&session.reporter.ring)};

    __asm__ volatile(".cfi_personality 0x1b, on_exception"); /* a 32-bit offset */
    guarded.call = (struct pool_call){.outer = call_pool, .device = NO_DEVICE, .key = key};
    call_pool = &guarded.call;
    allocate(context);
    call_pool = guarded.call.outer;
    return guarded.call.device;
}
