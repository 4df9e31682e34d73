/* Lists that the linker gathers. A part adds itself to one, and a lower part reads the list without
 * naming it. They cost nothing at start, and are whole before any constructor runs. */
#ifndef TRACKER_BASE_REGISTRY_H
#define TRACKER_BASE_REGISTRY_H

#include <stddef.h>

/* Without `retain`, lld's --gc-sections drops entries that only the list's bounds refer to. */
#if __has_attribute(retain)
#define REGISTRY_KEPT used, retain
#else
#define REGISTRY_KEPT used
#endif

/* Declares `list`, of pointers to `type`. */
#define REGISTRY(type, list)                                                   \
    extern __attribute__((visibility("hidden"))) type *const __start_##list[]; \
    extern __attribute__((visibility("hidden"))) type *const __stop_##list[]

/* Adds `name`, a variable or a function. Nothing may depend on the order of a list. */
#define REGISTER(list, name)                         \
    static __typeof__(name) *const list##_has_##name \
        __attribute__((REGISTRY_KEPT, section(#list))) = &name

#define registry_at(list, index) (__start_##list[index])
#define registry_count(list) ((size_t)(__stop_##list - __start_##list))
/* `entry` points at each of the list's pointers. */
#define registry_each(entry, list) \
    for (__auto_type entry = &*__start_##list; entry < __stop_##list; entry++)

#endif
