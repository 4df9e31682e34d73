/* The loader's own locks. The host can hold them for as long as it likes: threadpoolctl waits for
 * the GIL inside dl_iterate_phdr, and a forked child inherits that function's lock for good. glibc
 * has no way to try them, so they are found in its memory. No hook waits for one. */
#ifndef SHIM_LOADER_OBJECTS_LOCKS_H
#define SHIM_LOADER_OBJECTS_LOCKS_H

#include <link.h>
#include <stdbool.h>

/* Weak, so that the library does not name the loader among those that it needs. */
#pragma weak _r_debug

/* As the process starts. Until then, and if they are not found, no lock can be had. */
void loader_find_locks(void);

/* Set once pthread_create is known to be libc's own. */
extern _Atomic bool loader_may_lock_thread_start;

/* Keeps objects from being added or removed. One thread at a time, with signals blocked. */
bool loader_try_lock_list(void);
void loader_unlock_list(void);

/* Calls `work` while no other thread is loading or closing a library, unless that takes too long.
 * For the host's own call, never for a hook. */
void loader_run_alone(void (*work)(void *), void *argument);

/* Calls `load` with the locks held. False if they cannot be had just now. */
typedef void *dlopen_function(const char *name, int flags);
bool loader_try_open(dlopen_function *load, const char *name, int flags, void **handle);

#endif
