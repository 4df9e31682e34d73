/* A library that is opened with RTLD_DEEPBIND finds the vendor's functions, and libc's, before our
 * exports. Its references are pointed at ours once it is relocated, before its constructors run. */
#ifndef SHIM_LOADER_DL_CALLS_DEEP_BINDING_H
#define SHIM_LOADER_DL_CALLS_DEEP_BINDING_H

#include "shim/loader/next.h"

/* Before each dlopen on this thread, with NULL unless it is a deep one. Such libraries are given
 * `their_dlsym`, which knows that their own scope goes first. */
void deep_binding_expect(const char *path, dlsym_function *their_dlsym);
/* For a library whose loading went unnoticed: before the first look-up in a handle. */
void deep_binding_catch_up(void *handle);
/* Before the last report, on any thread: notes such a library if nothing has looked into it. */
void deep_binding_check_at_end(void);

#endif
