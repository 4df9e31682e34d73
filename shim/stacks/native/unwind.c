/* Unwinds the native stack: by our own reading of the unwind rules, or else by a library. */
#include "shim/stacks/native/walk.h"

#if defined(__x86_64__)
#define HAS_RULES true
#else
#define HAS_RULES false
#endif

/* The linker puts this library's code between these. */
extern const char own_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char own_end[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));

size_t native_unwind(const uintptr_t *record, struct native_frame *frames, size_t most,
                     struct trail *trail)
{
    struct walk walk = {.frames = frames,
                        .most = most,
                        .own_start = (uintptr_t)own_start,
                        .own_size = (uintptr_t)own_end - (uintptr_t)own_start,
                        .floor = (uintptr_t)record};

    trail->is_whole = true;
    if (most && !(HAS_RULES && walk_by_rules(&walk, record, trail))) {
        trail->is_whole = false;
        walk_by_library(&walk);
    }
    return walk.count;
}
