/* Arrays inside the pool of JAX's GPU plug-in. It exports only its table of functions, so the
 * pool's vtable is found in its file's symbols and patched. If anything is not as expected, nothing
 * is. */
#include <stdlib.h>
#include <string.h>

#include "shim/calls/allocator_hook.h"
#include "shim/core/setup.h"
#include "shim/frameworks/jax/descriptor.h"
#include "shim/frameworks/jax/executables.h"
#include "shim/frameworks/xla/bfc.h"
#include "shim/frameworks/xla/runs.h"
#include "shim/loader/objects/got_slots.h"
#include "shim/loader/plugin_entry.h"
#include "shim/stacks/native/binaries.h"
#include "shim/stacks/native/symbols.h"

/* The plug-ins for two versions of CUDA may both be installed. */
#define EACH_PLUGIN(X) X(0) X(1) X(2)

/* The methods up to MEMORY_TYPE are needed. */
enum symbol {
    ALLOCATE,
    ALLOCATE_PLAINLY,
    FREE,
    SIZE_OF,
    MEMORY_TYPE,
    STATISTICS,
    NAME_LIBSTDCXX,
    NAME_LIBCXX,
    VTABLE,
    SYMBOLS
};

static const char *const names[SYMBOLS] = {
    [ALLOCATE] = BFC_ALLOCATE,
    [ALLOCATE_PLAINLY] = BFC_ALLOCATE_PLAINLY,
    [FREE] = BFC_FREE,
    [SIZE_OF] = BFC_SIZE_OF,
    [MEMORY_TYPE] = BFC_MEMORY_TYPE,
    [STATISTICS] = BFC_STATISTICS,
    [NAME_LIBSTDCXX] = BFC_NAME_LIBSTDCXX,
    [NAME_LIBCXX] = BFC_NAME_LIBCXX,
    [VTABLE] = "_ZTVN3tsl12BFCAllocatorE",
};

typedef const struct pjrt_table *get_table(void);

static struct plugin {
    get_table *entry;
    struct bfc_methods methods;
    const struct pjrt_table *original;
    struct pjrt_table *_Atomic copy;
} plugins[3];

static const struct pjrt_table *table_of(size_t index);

#define X(n)                                                                          \
    static void *allocate_##n(void *pool, size_t alignment, size_t bytes,             \
                              const struct bfc_attributes *attributes)                \
    {                                                                                 \
        return bfc_allocate(&plugins[n].methods, pool, alignment, bytes, attributes); \
    }                                                                                 \
    static void *allocate_plainly_##n(void *pool, size_t alignment, size_t bytes)     \
    {                                                                                 \
        return bfc_allocate(&plugins[n].methods, pool, alignment, bytes, NULL);       \
    }                                                                                 \
    static void free_##n(void *pool, void *address)                                   \
    {                                                                                 \
        bfc_free(&plugins[n].methods, pool, address);                                 \
    }                                                                                 \
    static void *run_##n(struct pjrt_arguments *arguments)                            \
    {                                                                                 \
        return executables_run(plugins[n].original, arguments);                       \
    }                                                                                 \
    static void *destroy_##n(struct pjrt_arguments *arguments)                        \
    {                                                                                 \
        return executables_destroy(plugins[n].original, arguments);                   \
    }                                                                                 \
    static const struct pjrt_table *entry_##n(void)                                   \
    {                                                                                 \
        return table_of(n);                                                           \
    }
EACH_PLUGIN(X)
#undef X

static const struct wrappers {
    void *methods[FREE + 1];
    pjrt_call *run, *destroy;
    get_table *entry;
} wrappers[COUNT_OF(plugins)] = {
#define X(n) {{allocate_##n, allocate_plainly_##n, free_##n}, run_##n, destroy_##n, entry_##n},
    EACH_PLUGIN(X)
#undef X
};

/* A table of another major version is handed on as it is, and arrays then have no function. */
static const struct pjrt_table *table_of(size_t index)
{
    struct plugin *plugin = &plugins[index];
    const struct pjrt_table *table = plugin->entry();
    struct pjrt_table *copy;

    if (plugin->copy)
        return table == plugin->original ? plugin->copy : table;
    if (!table || table->version.major || table->version.size != sizeof table->version ||
        table->size <= offsetof(struct pjrt_table, functions[PJRT_EXECUTABLE_MEMORY_STATS]) ||
        table->size > sizeof *table || !(copy = memory_get(sizeof *copy)))
        return table;
    memcpy(copy, table, table->size);
    copy->functions[PJRT_LOADED_EXECUTE] = wrappers[index].run;
    copy->functions[PJRT_LOADED_DESTROY] = wrappers[index].destroy;
    plugin->original = table;
    plugin->copy = copy;
    return copy;
}

struct patch {
    get_table *entry;
    struct symbol_place places[SYMBOLS];
};

/* Slots are matched by what they hold, since their order differs between releases. NULL unless
 * exactly one does. */
static void **slot_of(const struct module *module, const struct patch *patch, enum symbol method)
{
    void **vtable = (void **)(module->base + patch->places[VTABLE].offset), **found = NULL;
    uintptr_t end = (uintptr_t)vtable + patch->places[VTABLE].size;
    size_t count = 0;

    if (!patch->places[method].offset || (uintptr_t)vtable < module->start || end > module->end)
        return NULL;
    for (void **slot = vtable; (uintptr_t)(slot + 1) <= end; slot++) {
        if ((uintptr_t)*slot == module->base + patch->places[method].offset) {
            found = slot;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

/* Returns the wrapper of the entry, or NULL. Visits take turns, which guards `plugins`. */
static void *patch_plugin(const struct module_list *list, void *argument)
{
    const struct patch *patch = argument;
    const struct module *module = modules_containing(list, patch->entry);
    void **slots[VTABLE], *own[VTABLE];
    size_t index = 0;

    while (index < COUNT_OF(plugins) && plugins[index].entry &&
           plugins[index].entry != patch->entry)
        index++;
    if (!module || index == COUNT_OF(plugins))
        return NULL;
    for (enum symbol method = 0; method < VTABLE; method++) {
        slots[method] = slot_of(module, patch, method);
        own[method] = slots[method] ? *slots[method] : NULL;
        /* A second look-up finds ours there. */
        if (!own[method] && method <= MEMORY_TYPE)
            return plugins[index].entry ? wrappers[index].entry : NULL;
    }
    plugins[index] = (struct plugin){
        .entry = patch->entry,
        .methods = {own[ALLOCATE], own[ALLOCATE_PLAINLY], own[FREE], own[SIZE_OF], own[MEMORY_TYPE],
                    own[STATISTICS], own[NAME_LIBCXX] ? own[NAME_LIBCXX] : own[NAME_LIBSTDCXX]}};
    /* The free goes first, so that no array is seen without its end. */
    for (int method = FREE; method >= 0; method--) {
        if (!slot_write(module, slots[method], wrappers[index].methods[method]))
            break;
    }
    return wrappers[index].entry;
}

static void *wrap_entry(void *entry)
{
    struct patch patch = {.entry = entry};

    if (!process_setup.settings.tensors)
        return entry;
    symbols_place(binaries_locate((uintptr_t)entry).binary, "3tsl12BFCAllocator", names, SYMBOLS,
                  patch.places);
    return modules_visit(patch_plugin, &patch) ?: entry;
}

static const struct plugin_entry pjrt_entry = {"GetPjrtApi", wrap_entry};
REGISTER(plugin_entries, pjrt_entry);

static void mark_request(struct event *event)
{
    const char *chosen = getenv("XLA_PYTHON_CLIENT_ALLOCATOR");

    if (process_setup.settings.tensors &&
        (event->kind == KIND_POOL || (chosen && !strcasecmp(chosen, "platform"))))
        runs_mark_array(event);
}

static const struct allocator_hook allocator = {.framework = &jax, .mark_request = mark_request};
REGISTER(allocator_hooks, allocator);
