/* What the loader would have answered if this library were not there. */
#ifndef SHIM_LOADER_NEXT_H
#define SHIM_LOADER_NEXT_H

#include "shim/loader/objects/modules.h"

typedef void *dlsym_function(void *handle, const char *name);

/* The dlsym after ours: another preload's, or libc's. */
dlsym_function *next_dlsym(void);
/* For a late start, when another preload's is not after ours. */
void next_dlsym_use(dlsym_function *function);

/* The first definition after ours, or else before. Call it inside modules_visit. */
void *next_definition(const struct module_list *list, const char *name);

/* The function that `caller`'s reference to name@version would have been bound to, or NULL. It
 * makes no call to the loader, which would take its lock and erase the host's dlerror. */
void *next_binding(const char *name, const char *version, const void *caller);
/* The same from inside dlsym, where the loader can be asked which copies are global. */
void *next_binding_by_loader(const char *name, const char *version, const void *caller);

/* Does an object before ours define the name? Call it inside modules_visit. */
bool next_is_hidden(const struct module_list *list, const char *name);

/* The object that dlopen was called for when the one at this address came in, and a definition in
 * its local scope. Call them inside modules_visit. */
const struct module *next_scope_of(const struct module_list *list, const void *address);
void *next_in_scope(const struct module_list *list, const struct module *root, const char *name,
                    const char *version);

struct caller {
    const void *address;
    bool is_deep_bound; /* its local scope goes before the global one */
};

/* What dlsym would give `caller` for a handle, RTLD_DEFAULT or RTLD_NEXT. NULL means that only the
 * loader can tell. */
void *next_lookup(void *handle, const char *name, struct caller caller);

#endif
