/* For hosts that were built with a sanitizer. Their own definitions and options still win. */
#include <string.h>

#include "shim/core/exiting.h"
#include "shim/core/export.h"
#include "shim/loader/objects/got_slots.h"
#include "shim/process/lifecycle.h"

__attribute__((weak)) void __lsan_do_leak_check(void);
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));

/* AddressSanitizer refuses to start behind a preload, which might take its place as malloc. We do
 * not. A program may have its own defaults, so `memtrack run` also says so in ASAN_OPTIONS. */
EXPORT UNINSTRUMENTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

static void report_if_exiting(void)
{
    if (process_is_exiting())
        lifecycle_end();
}

static void *find_other_setter(const struct module_list *list, void *none)
{
    for (const struct module *module = list->items; module < list->items + list->initial;
         module++) {
        size_t cursor = 0;

        for (struct slot slot; module != list->self && slots_next(module, &cursor, &slot);) {
            if (slot.is_import && !strcmp(slot.name, "__sanitizer_set_death_callback"))
                return (void *)module;
        }
    }
    return none;
}

/* A leak of host memory ends the process before our exit handler runs. There is only one callback,
 * and a library of the host's may have set it already. */
__attribute__((constructor)) static void outlive_leak_check(void)
{
    if (__lsan_do_leak_check && __sanitizer_set_death_callback &&
        !modules_visit(find_other_setter, NULL))
        __sanitizer_set_death_callback(report_if_exiting);
}

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define __SANITIZE_THREAD__
#endif
#endif
#ifndef __SANITIZE_THREAD__
/* ThreadSanitizer sees our calls to memcpy, but not the atomics that order them. */
EXPORT UNINSTRUMENTED const char *__tsan_default_suppressions(void)
{
    return "race:libmemtrack.so\n";
}
#endif
