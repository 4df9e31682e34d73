/* What the rest of the library knows of a vendor. */
#ifndef SHIM_LOADER_VENDOR_H
#define SHIM_LOADER_VENDOR_H

#include "shim/loader/hooks.h"
#include "tracker/base/registry.h"

struct attempt;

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
    /* The names of its driver and runtimes, up to the first dot or hyphen, with spaces between. */
    const char *libraries;
    /* How the symbols start, where its runtime is compiled into a caller: of the public functions
     * that allocate or may be the first to need a context, of the inner ones, and of the header's
     * C++ overloads, each of which has its length before it. Any may be NULL. */
    const char *runtime_entries, *runtime_internals, *runtime_templates;
    /* How the name starts of a library that a process may hold several copies of, or NULL. */
    const char *copied_library;
    /* For a name with no hook: is it a form of a hooked function that is newer than we are?
     * May be NULL. */
    bool (*is_unknown_variant)(const char *symbol);
    /* For names that other libraries may use too: is this function the vendor's? May be NULL. */
    bool (*is_genuine)(void *function);

    /* Each of the rest may be NULL. In our constructor, once the settings are read: */
    void (*on_load)(void);
    /* Once its functions are hooked in a process that may have used them already. */
    void (*after_late_start)(void);
    /* For a vendor with a thread that samples used memory. Before a report; it waits only briefly.
     */
    void (*sample_now)(void);
    /* That thread ends and never starts again. */
    void (*stop_sampling)(void);
    /* On the main thread, as it calls exit or ends. */
    void (*before_exit_handlers)(void);
};

REGISTRY(const struct vendor, vendors);

/* Calls a member of every vendor that has it. */
#define TELL_VENDORS(member)              \
    do {                                  \
        registry_each (vendor, vendors) { \
            if ((*vendor)->member)        \
                (*vendor)->member();      \
        }                                 \
    } while (0)

const struct hook *vendor_hook(const struct vendor *vendor, const char *symbol);
void vendor_note_unknown_variant(const char *name);

/* Is this the path of a driver or of a runtime? */
bool vendor_owns_file(const char *path);

/* As hook_wrap, but another library's function of that name is left as it is. */
void *vendor_wrap_if_genuine(const struct vendor *vendor, const struct hook *hook, void *target);
/* The target of a wrapper that has been handed out; NULL for any other address. */
void *vendor_unwrap(const void *function);

#endif
