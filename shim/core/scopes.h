/* Named stretches of a thread's work, which the report shares memory out by. */
#ifndef SHIM_CORE_SCOPES_H
#define SHIM_CORE_SCOPES_H

#include <stdint.h>

/* Both give the depth of the scope, from 0; a pop with none open gives -1. */
int scopes_push(const char *name);
int scopes_pop(void);

/* The calling thread's scope in the catalog; with none of its own, the main thread's. */
uint32_t scopes_current(void);

#endif
