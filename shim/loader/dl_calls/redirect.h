/* Points a loaded object's references at our wrappers, where the loader has bound them to others.
 * Use it inside modules_visit. */
#ifndef SHIM_LOADER_DL_CALLS_REDIRECT_H
#define SHIM_LOADER_DL_CALLS_REDIRECT_H

#include "shim/loader/objects/got_slots.h"

/* What a slot should hold, or NULL to leave it. `deep_root` is the object that was opened with
 * RTLD_DEEPBIND to bring this one in, or NULL. */
void *redirect_replacement(const struct module_list *list, const struct module *deep_root,
                           const struct module *module, const struct slot *slot);

#endif
