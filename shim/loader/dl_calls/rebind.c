#include "shim/loader/dl_calls/rebind.h"

#include <errno.h>
#include <string.h>

#include "shim/loader/next.h"
#include "shim/loader/objects/got_slots.h"
#include "shim/loader/vendor.h"
#include "tracker/base/memory.h"

struct reference {
    const struct hook *hook;
    const char *version;
    void **slot;
    void *wrapper;
};

struct plugin {
    const struct link_map *map;
    const struct vendor *vendor;
    VECTOR(struct reference) references;
};

static bool is_copy(const char *name, const struct vendor *vendor)
{
    return !strncmp(name, vendor->copied_library, strlen(vendor->copied_library));
}

/* Reads only the handle's own object, so that a look-up in any other takes no lock of ours. */
static bool needs_library(const struct link_map *map, const struct vendor *vendor)
{
    const struct module module = {
        .base = map->l_addr, .start = map->l_addr, .end = UINTPTR_MAX, .dynamic = map->l_ld};
    const char *strings = module_table(&module, DT_STRTAB);

    for (const ElfW(Dyn) *entry = map->l_ld; strings && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && is_copy(basename(strings + entry->d_un.d_val), vendor))
            return true;
    }
    return false;
}

static void *find_references(const struct module_list *list, void *argument)
{
    struct plugin *plugin = argument;
    const struct module *module = modules_containing(list, plugin->map->l_ld);
    size_t copies = 0, cursor = 0;

    for (size_t i = list->initial; i < list->count; i++)
        copies += is_copy(list->items[i].name, plugin->vendor);
    for (struct slot slot; module && copies > 1 && slots_next(module, &cursor, &slot);) {
        const struct hook *hook = slot.is_import ? vendor_hook(plugin->vendor, slot.name) : NULL;
        const struct module *bound = hook ? modules_containing(list, *slot.address) : NULL;
        struct reference reference = {hook, slot_version(module, &slot), slot.address, NULL};

        /* Bound to our export, or not bound yet and bound to find no one before us. */
        if (hook &&
            (bound == list->self || (bound == module && !next_is_hidden(list, slot.name))) &&
            !vector_push(&plugin->references, reference))
            break;
    }
    return NULL;
}

static void *write_slot(const struct module_list *list, void *argument)
{
    const struct reference *reference = argument;
    const struct module *module = modules_containing(list, reference->slot);

    if (module)
        slot_write(module, reference->slot, reference->wrapper);
    return NULL;
}

void rebind_plugin(void *handle)
{
    int saved = errno;

    registry_each (vendor, vendors) {
        struct plugin plugin = {.map = handle, .vendor = *vendor};

        if (plugin.vendor->copied_library && needs_library(plugin.map, plugin.vendor))
            modules_visit(find_references, &plugin);
        vector_each (reference, &plugin.references) {
            void *target = next_binding_by_loader(reference->hook->symbol, reference->version,
                                                  reference->slot);

            if (target && (reference->wrapper = hook_try_wrap(reference->hook, target)))
                modules_visit(write_slot, reference);
        }
        vector_free(&plugin.references);
    }
    errno = saved;
}
