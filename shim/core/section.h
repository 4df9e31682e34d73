/* Static data that a lower layer finds without naming whoever defines it. The linker gathers it, so
 * it is there before any constructor has run: another library's may call us first. */
#ifndef SHIM_CORE_SECTION_H
#define SHIM_CORE_SECTION_H

#if __has_attribute(retain) /* from lld's --gc-sections */
#define IN_SECTION(name) __attribute__((section("memtrack_" #name), used, retain))
#else
#define IN_SECTION(name) __attribute__((section("memtrack_" #name), used))
#endif

/* For an extern declaration. */
#define SECTION_START(name) __asm__("__start_memtrack_" #name) __attribute__((visibility("hidden")))
#define SECTION_END(name) __asm__("__stop_memtrack_" #name) __attribute__((visibility("hidden")))

#endif
