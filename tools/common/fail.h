/* The command's exit statuses, and its messages on standard error. */
#ifndef TOOLS_COMMON_FAIL_H
#define TOOLS_COMMON_FAIL_H

#include <stdarg.h>
#include <stdbool.h>

enum {
    STATUS_FINE = 0,
    STATUS_CHECK_FAILED = 1,
    STATUS_BAD_INPUT = 2
};

/* Prints "memtrack: ..." as one line on standard error, escaped, so that it may quote any text.
 * Returns STATUS_BAD_INPUT. */
__attribute__((format(printf, 1, 2))) int fail(const char *format, ...);
__attribute__((format(printf, 1, 0))) void vfail(const char *format, va_list arguments);

_Noreturn void die_out_of_memory(void);

/* Returns what an allocation gave, or ends the program if that is NULL. */
static inline void *or_die(void *allocated)
{
    if (!allocated)
        die_out_of_memory();
    return allocated;
}

static inline void die_unless(bool had_memory)
{
    if (!had_memory)
        die_out_of_memory();
}

#endif
