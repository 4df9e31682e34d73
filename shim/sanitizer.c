/* AddressSanitizer refuses to start behind a preload, which might take its place as malloc. We do
 * not. A program may have its own defaults, so `memtrack run` also says so in ASAN_OPTIONS. */
#include "shim/export.h"

EXPORT UNINSTRUMENTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
