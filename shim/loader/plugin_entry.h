/* A function that plug-ins export, and that their host finds with dlsym. */
#ifndef SHIM_LOADER_PLUGIN_ENTRY_H
#define SHIM_LOADER_PLUGIN_ENTRY_H

#include "tracker/base/registry.h"

struct plugin_entry {
    const char *name;
    void *(*wrap)(void *target); /* what to answer the look-up with */
};

REGISTRY(const struct plugin_entry, plugin_entries);

#endif
