/* The little that we use of PJRT, the public C interface between JAX and its plug-ins. Its table
 * and its structures only ever grow at their ends. */
#ifndef SHIM_FRAMEWORKS_JAX_PJRT_H
#define SHIM_FRAMEWORKS_JAX_PJRT_H

#include <stddef.h>
#include <stdint.h>

/* Places among the table's functions. */
enum pjrt_function {
    PJRT_ERROR_DESTROY = 0,
    PJRT_EXECUTABLE_DESTROY = 40,
    PJRT_EXECUTABLE_NAME = 41,
    PJRT_LOADED_DESTROY = 50,
    PJRT_LOADED_GET_EXECUTABLE = 51,
    PJRT_LOADED_EXECUTE = 55,
    PJRT_EXECUTABLE_MEMORY_STATS = 96,
    PJRT_MOST_FUNCTIONS = 1024
};

/* How the arguments of each of those start. A plug-in refuses a size that is below its own. */
struct pjrt_arguments {
    size_t size;
    void *extensions;
    void *subject;
    union {
        void *executable;
        struct {
            const char *name;
            size_t name_length;
        };
        struct {
            int64_t code_bytes, argument_bytes, output_bytes, alias_bytes, temporary_bytes;
        };
        char room[1024];
    };
};

/* Returns an error, or NULL. */
typedef void *pjrt_call(struct pjrt_arguments *arguments);

struct pjrt_table {
    size_t size;
    void *extensions;
    struct {
        size_t size;
        void *extensions;
        int major, minor;
    } version;
    pjrt_call *functions[PJRT_MOST_FUNCTIONS];
};

#endif
