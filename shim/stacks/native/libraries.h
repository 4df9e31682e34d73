/* The libraries that we know by name, and how to tell them from a path or a symbol. */
#ifndef SHIM_STACKS_NATIVE_LIBRARIES_H
#define SHIM_STACKS_NATIVE_LIBRARIES_H

#include <stdbool.h>

enum library {
    LIBRARY_UNKNOWN,
    LIBRARY_VENDOR,          /* the driver, or a runtime */
    LIBRARY_VENDOR_ENTRY,    /* a public function of a static runtime */
    LIBRARY_VENDOR_TEMPLATE, /* of the runtime's header, compiled into its caller */
    LIBRARY_NCCL,
    LIBRARY_CUBLAS,
    LIBRARY_CUDNN,
    LIBRARY_CUFFT,
    LIBRARY_TRITON,
    LIBRARY_TENSORRT,
    FIRST_FRAMEWORK /* the frameworks follow, in the order of their list */
};

/* The owner's name; NULL for the first four. */
const char *library_name(enum library library);
/* `alone` is set for a file that no other owner is ever linked into. */
enum library library_of_path(const char *path, bool *alone);
/* For a name as the linker spells it. */
enum library library_of_symbol(const char *symbol);

#endif
