/* What keeps a physical handle's memory alive besides its references and its mappings: a descriptor
 * that it was exported as, or a binding. The ledger knows each hold by a name of our making.
 *
 * The job closes a descriptor without telling the vendor. So once its handle has been released, we
 * look whether it is still open before anything that can raise a total or read one. */
#ifndef SHIM_CORE_HANDLE_HOLDS_H
#define SHIM_CORE_HANDLE_HOLDS_H

#include <stdatomic.h>
#include <stdint.h>

/* Only a call's innermost wrapper records one, and `began` is that call's. */

/* A hold on a handle, or on those that are mapped in a range. Each returns the hold's name. */
uint64_t holds_begin(uint64_t began, uint16_t space, uint64_t handle);
uint64_t holds_begin_on_range(uint64_t began, uint16_t space, uint64_t start, uint64_t bytes);
void holds_end(uint16_t space, uint64_t name);

/* For calls that succeeded. */
void holds_exported(uint64_t began, uint16_t space, uint64_t handle, int descriptor);
void holds_imported(uint64_t began, uint16_t space, uint64_t handle, int descriptor);
void holds_released(uint16_t space, uint64_t handle);

extern __attribute__((visibility("hidden"))) _Atomic uint32_t holds_watched;
void holds_end_closed(void);

/* The ledger's lock must not be held. */
static inline void holds_check(void)
{
    if (__builtin_expect(atomic_load_explicit(&holds_watched, memory_order_relaxed), 0))
        holds_end_closed();
}

#endif
