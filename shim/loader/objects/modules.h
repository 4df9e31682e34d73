/* The loaded objects and their dynamic symbols, read straight from memory. Unlike dlsym this sees
 * objects that were loaded locally, leaves the host's pending dlerror alone, and never waits for a
 * lock that the host can hold. */
#ifndef SHIM_LOADER_OBJECTS_MODULES_H
#define SHIM_LOADER_OBJECTS_MODULES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    VERSION_HIDDEN = 0x8000
};

enum {
    USUAL_MODULES = 2048
};

struct module {
    /* These point to copies, which last until the visit ends. */
    const char *path; /* empty for the program */
    const char *name; /* the soname, else the file's name */
    const ElfW(Phdr) * segments;
    const ElfW(Dyn) * dynamic;
    char *copies; /* where they start */
    size_t segment_count;
    uintptr_t base, start, end;

    /* These point into the object or the loader: use peek.h, unless it is known to stay loaded. */
    const struct link_map *map;
    struct link_map link; /* as it was read */
    const ElfW(Phdr) * own_segments;
    const ElfW(Sym) * symbols;
    const char *strings;
    const uint32_t *gnu_hash, *hash;
    const ElfW(Half) * versions;
    const ElfW(Verdef) * version_names;
};

/* In load order, the program first. */
struct module_list {
    const struct module *items;
    size_t count;
    size_t initial; /* how many came with the program: those are searched by everyone, in order */
    const struct module *self;
};

/* Calls `visit`, one thread at a time and with signals blocked. It must not call the loader, nor
 * wait for the host. Returns what `visit` does. */
void *modules_visit(void *(*visit)(const struct module_list *list, void *argument), void *argument);
/* dl_iterate_phdr, which inside a visit takes no lock. */
int modules_iterate(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument);

/* Whether we came with dlopen, and not with the program. Known from the first visit. */
bool modules_came_late(void);

const struct module *modules_containing(const struct module_list *list, const void *address);
const struct module *modules_named(const struct module_list *list, const char *name);
/* The object that a DT_NEEDED entry stands for. */
const struct module *modules_needed(const struct module_list *list, const struct module *module,
                                    const ElfW(Dyn) * entry);
/* For an address in an object that stays loaded, such as one on this thread's stack. Its path and
 * segments are good outside a visit; its name is not. */
bool modules_describe(const void *address, struct module *module);

/* An entry of the dynamic section that is an address, or a number. NULL and 0 when it is absent. */
const void *module_table(const struct module *module, int tag);
size_t module_number(const struct module *module, int tag);

/* What a reference with this version, or with none, would bind to in one object. In symbols.c. */
bool module_symbol(const struct module *module, const char *name, const char *version,
                   ElfW(Sym) * symbol);
void *module_function(const struct module *module, const char *name, const char *version);

#endif
