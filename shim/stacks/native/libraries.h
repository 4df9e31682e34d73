/* The libraries that we know by name, and how to tell them from a path or a symbol. */
#ifndef SHIM_STACKS_NATIVE_LIBRARIES_H
#define SHIM_STACKS_NATIVE_LIBRARIES_H

#include <stdbool.h>

enum library {
    LIBRARY_UNKNOWN,
    LIBRARY_VENDOR,          /* the driver, or a runtime */
    LIBRARY_VENDOR_ENTRY,    /* a public function of a static runtime */
    LIBRARY_VENDOR_TEMPLATE, /* of the runtime's header, compiled into its caller */
    FIRST_NAMED_LIBRARY      /* the rest of the table follows, and then the frameworks */
};

/* The owner's name; NULL for the first four. */
const char *library_name(enum library library);
/* Is this owner a library that keeps memory for itself? No framework is. */
bool library_is_known(const char *owner);
/* `alone` is set for a file that no other owner is ever linked into. */
enum library library_of_path(const char *path, bool *alone);
/* For a name as the linker spells it. */
enum library library_of_symbol(const char *symbol);

#endif
