/* Some libraries find the vendor's functions, and libc's, before our exports: one that is opened
 * with RTLD_DEEPBIND, and any after a late start. Their references are pointed at ours once they
 * are relocated, before their constructors run. */
#ifndef SHIM_LOADER_DL_CALLS_NEW_LIBRARIES_H
#define SHIM_LOADER_DL_CALLS_NEW_LIBRARIES_H

#include "shim/loader/next.h"

/* Before each dlopen on this thread, with NULL unless it opens a file in our namespace. A deep one
 * gives the dlsym for its libraries, which knows that their own scope goes first. */
void new_libraries_expect(const char *path, dlsym_function *deep_dlsym);
/* For a library whose loading went unnoticed: before the first look-up in a handle. */
void new_libraries_catch_up(void *handle);
/* Before the last report, on any thread: notes such a library if nothing has looked into it. */
void new_libraries_check_at_end(void);

#endif
