/* The slots through which a loaded object reaches other objects' functions. Use these inside
 * modules_visit, for an object that stays loaded. */
#ifndef SHIM_LOADER_OBJECTS_GOT_SLOTS_H
#define SHIM_LOADER_OBJECTS_GOT_SLOTS_H

#include "shim/loader/objects/modules.h"

struct relocations {
    const ElfW(Rela) * calls, *others;
    size_t call_count, other_count;
};

struct slot {
    void **address;
    const char *name;
    size_t symbol;
    bool is_import;         /* else it is a variable, or the object has a definition of its own */
    struct relocations all; /* for the next step */
};

/* Steps through a module's slots; `*cursor` starts at 0, and `slot` is the same each time. False at
 * the end. */
bool slots_next(const struct module *module, size_t *cursor, struct slot *slot);
/* The version that the slot's reference asks for, or NULL. */
const char *slot_version(const struct module *module, const struct slot *slot);
/* Also where the loader has made the slot read-only. */
bool slot_write(const struct module *module, void **address, void *function);

#endif
