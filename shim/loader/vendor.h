/* What the rest of the library knows of a vendor. */
#ifndef SHIM_LOADER_VENDOR_H
#define SHIM_LOADER_VENDOR_H

#include "shim/calls/oom.h"
#include "tracker/events/event.h"

struct vendor {
    char prefix[3]; /* every hooked name starts with these two letters */
    const struct hook *hooks;
    size_t hook_count;
    /* What its calls return for want of memory, with either sign, and the id of the device that any
     * such call was for. A vendor with hooks needs both. */
    int out_of_memory;
    int (*device_of)(const struct attempt *attempt);
    /* What all processes take of a device, or 0. May be NULL. */
    uint64_t (*taken_of)(int device);
    /* How the name starts of a library that a process may hold several copies of, or NULL. */
    const char *copied_library;
    /* For a name with no hook: is it a form of a hooked function that is newer than we are?
     * May be NULL. */
    bool (*is_unknown_variant)(const char *symbol);
    /* For names that other libraries may use too: is this function the vendor's? May be NULL. */
    bool (*is_genuine)(void *function);
    /* The function that a vendor's plug-ins export, and what to answer a look-up of it with. Both
     * may be NULL. */
    const char *plugin_entry;
    void *(*wrap_plugin_entry)(void *target);
};

/* Address spaces for events. A vendor has one for each kind of name that it gives out. */
enum space {
    SPACE_CUDA_REGISTERED = SPACE_POINTERS + 1,
    SPACE_CUDA_ARRAYS,
    SPACE_CUDA_MIPMAPS,
    SPACE_CUDA_HANDLES,
    SPACE_PYTORCH_TENSORS,
    SPACE_HIP_REGISTERED,
    SPACE_HIP_ARRAYS,
    SPACE_HIP_HANDLES,
    SPACE_XPU_HOST,
    SPACE_XPU_REGISTERED,
    SPACE_ASCEND_POINTERS,
    SPACE_ASCEND_HANDLES,
    SPACE_PADDLE_HOST,
    SPACE_ASCEND_REGISTERED,
    /* Plus a device's id, for addresses that are unique only on it: those given to memtrack_alloc,
     * and a vendor's own. */
    SPACE_OF_DEVICES,
    SPACE_OF_DEVICE_BLOCKS = SPACE_OF_DEVICES + MAX_DEVICES,
};

/* Ends with NULL. */
extern const struct vendor *const vendors[];

const struct hook *vendor_hook(const struct vendor *vendor, const char *symbol);
void vendor_note_unknown_variant(const char *name);

#endif
