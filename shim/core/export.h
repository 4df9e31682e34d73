/* Marks for the functions that others call by name. All else is hidden. */
#ifndef SHIM_CORE_EXPORT_H
#define SHIM_CORE_EXPORT_H

#define EXPORT __attribute__((visibility("default")))

/* For code that a sanitizer's runtime calls before it is ready. */
#define UNCHECKED no_sanitize("address", "thread", "undefined")
#if __has_attribute(disable_sanitizer_instrumentation) /* clang would still record each call */
#define UNINSTRUMENTED __attribute__((UNCHECKED, disable_sanitizer_instrumentation))
#else
#define UNINSTRUMENTED __attribute__((UNCHECKED))
#endif

#endif
