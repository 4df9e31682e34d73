/* Which binary an address lies in, in a form that outlasts the library's being closed. */
#ifndef SHIM_STACKS_NATIVE_BINARIES_H
#define SHIM_STACKS_NATIVE_BINARIES_H

#include <link.h>

#include "shim/core/input_file.h"
#include "tracker/events/catalog.h"

/* The binary and the offset, for an address on the caller's own stack. */
struct frame binaries_locate(uintptr_t address);
/* Never NULL. */
const char *binaries_path(uint32_t binary);
/* Is this file, with these program headers, the one that was loaded? */
bool binaries_is_file(uint32_t binary, const struct input *file, const ElfW(Phdr) * segments,
                      size_t count);

#endif
