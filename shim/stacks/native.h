/* The calling thread's native stack: taking it, placing it in binaries, and naming it. */
#ifndef SHIM_STACKS_NATIVE_H
#define SHIM_STACKS_NATIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct trail;

struct native_frame {
    uintptr_t address; /* inside the call instruction, or the interrupted one */
    uintptr_t stack;   /* the frame's stack pointer: its locals lie between this and the next's */
};

/* Gives at most `most` frames, innermost first, leaving out this library's. `record` is the frame
 * address of one of the callers. */
size_t native_unwind(const uintptr_t *record, struct native_frame *frames, size_t most,
                     struct trail *trail);

struct native_origin {
    uint32_t owner;       /* a name in the catalog */
    uint32_t caller;      /* the binary of the frame after the vendor's */
    size_t vendor_frames; /* how many, innermost, are the driver's or a runtime's */
    bool is_foreign_call; /* another language's code asked, as through ctypes */
};

/* For a stack that is new, on the thread that took it: who asked. */
struct native_origin native_find_origin(const struct native_frame *frames, size_t count);
/* Likewise: adds the frames to the catalog. `is_interpreter` marks CPython's own frames, which say
 * nothing beside the Python ones. */
void native_describe(const struct native_frame *frames, size_t count, uint32_t *ids,
                     bool *is_interpreter);

/* Names the catalog's native frames that have been added since the last call. It reads files, so
 * it is the file thread's work. One caller at a time. */
void native_name_frames(void);

#endif
