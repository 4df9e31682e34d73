/* A library that is opened with RTLD_DEEPBIND finds the vendor's functions, and libc's, before our
 * exports. Its references are pointed at ours once it is relocated, before its constructors run. */
#ifndef SHIM_LOADER_DEEP_BINDING_H
#define SHIM_LOADER_DEEP_BINDING_H

#include <stdbool.h>

/* Before each dlopen on this thread. */
void deep_binding_expect(bool is_deep);
/* Before the first look-up in a handle, for a library whose loading went unnoticed. */
void deep_binding_catch_up(void *handle);

#endif
