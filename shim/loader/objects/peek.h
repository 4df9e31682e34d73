/* Reads a loaded object, or the loader's record of one, inside modules_visit. Unless the list is
 * locked the object may be unmapped at any moment, so then the kernel does the copying. */
#ifndef SHIM_LOADER_OBJECTS_PEEK_H
#define SHIM_LOADER_OBJECTS_PEEK_H

#include <stdbool.h>
#include <stddef.h>

void peek_set_locked(bool is_locked);

/* False when the memory has gone. */
bool peek(void *to, const void *from, size_t bytes);
#define PEEK(to, from) peek(&(to), from, sizeof(to))
/* The same for any memory, outside a visit too. */
bool peek_by_kernel(void *to, const void *from, size_t bytes);
/* Also false when the text does not fit. */
bool peek_text(char *to, size_t room, const char *from);
bool peek_equals(const char *from, const char *text);

#endif
