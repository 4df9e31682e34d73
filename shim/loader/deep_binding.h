/* A library that is opened with RTLD_DEEPBIND finds the vendor's functions, and libc's, before our
 * exports. Its references are pointed at ours once it is relocated, before its constructors run. */
#ifndef SHIM_LOADER_DEEP_BINDING_H
#define SHIM_LOADER_DEEP_BINDING_H

/* Before each dlopen on this thread, with NULL unless it is a deep one. */
void deep_binding_expect(const char *path);
/* For a library whose loading went unnoticed: before the first look-up in a handle, and at exit. */
void deep_binding_catch_up(void *handle);

#endif
