#include "shim/loader/saved_pointers.h"

#include <unistd.h>

#include "shim/core/input_file.h"
#include "shim/loader/objects/maps.h"
#include "shim/loader/vendor.h"
#include "tracker/base/memory.h"
#include "tracker/base/table.h"

/* Of an entry in /proc/self/pagemap. */
#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)
#define PAGE_IS_FILES (UINT64_C(1) << 61)

enum {
    PAGES_AT_ONCE = 256
};

struct function {
    const struct vendor *vendor;
    const struct hook *hook;
    const struct module *owner;
};

struct search {
    const struct module_list *list;
    VECTOR(struct function) functions;
    struct table numbers; /* by address, from 1 */
    uintptr_t lowest, highest;
    struct input pagemap;
    bool has_pagemap, is_of_vendors, failed;
};

static void add_functions(struct search *search, const struct module *module,
                          const struct vendor *vendor)
{
    for (size_t i = 0; i < vendor->hook_count; i++) {
        const struct hook *hook = &vendor->hooks[i];
        uintptr_t address = (uintptr_t)module_function(module, hook->symbol, NULL);

        if (!address || table_get(&search->numbers, address, 0))
            continue;
        search->failed |=
            !vector_push(&search->functions, (struct function){vendor, hook, module}) ||
            !table_put(&search->numbers, address, 0, (uint32_t)search->functions.count);
        search->lowest = address < search->lowest ? address : search->lowest;
        search->highest = address > search->highest ? address : search->highest;
    }
}

/* A library's pointers to its own functions were not looked up. */
__attribute__((no_sanitize("address", "thread"))) static void
redirect_words(const struct search *search, const struct module *module, uintptr_t *word,
               const uintptr_t *end)
{
    const uintptr_t lowest = search->lowest, span = search->highest - lowest;

    for (; word < end; word++) {
        uintptr_t held = __atomic_load_n(word, __ATOMIC_RELAXED);
        uint32_t number = held - lowest <= span ? table_get(&search->numbers, held, 0) : 0;
        const struct function *function = number ? &search->functions.items[number - 1] : NULL;

        if (function && function->owner != module)
            __atomic_compare_exchange_n(
                word, &held,
                (uintptr_t)vendor_wrap_if_genuine(function->vendor, function->hook, (void *)held),
                false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    }
}

/* cuFFT and cuBLAS have hundreds of MiB of data, and nothing is saved in a page that was never
 * written. Where the kernel does not say which those are, all are read. */
static void redirect_pages(const struct search *search, const struct module *module,
                           uintptr_t start, uintptr_t end)
{
    const uintptr_t size = (uintptr_t)getpagesize();
    uint64_t entries[PAGES_AT_ONCE];
    size_t known = 0;

    for (uintptr_t page = start & -size, i = 0; start < end;
         start = page += size, i = (i + 1) % PAGES_AT_ONCE) {
        if (!i && search->has_pagemap)
            known = input_read(&search->pagemap, entries, sizeof entries,
                               page / size * sizeof *entries) /
                    sizeof *entries;
        if (i >= known ||
            (entries[i] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED) && !(entries[i] & PAGE_IS_FILES)))
            redirect_words(search, module, (uintptr_t *)start,
                           (const uintptr_t *)(page + size < end ? page + size : end));
    }
}

/* By what is writable now, since a library may have protected a part of its data. */
static bool redirect_mapping(const struct mapping *mapping, void *argument)
{
    const struct search *search = argument;
    const struct module_list *list = search->list;

    for (const struct module *module = list->items;
         mapping->is_writable && module < list->items + list->count; module++) {
        if (module == list->self || module->end <= mapping->start ||
            module->start >= mapping->end ||
            vendor_owns_file(module->name) != search->is_of_vendors)
            continue;
        for (size_t i = 0; i < module->segment_count; i++) {
            const ElfW(Phdr) *segment = &module->segments[i];
            uintptr_t start = module->base + segment->p_vaddr, end = start + segment->p_memsz;

            start = start > mapping->start ? start + (-start % sizeof start) : mapping->start;
            end = end < mapping->end ? end & -sizeof end : mapping->end;
            if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
                redirect_pages(search, module, start, end);
        }
    }
    return false;
}

bool saved_pointers_redirect(const struct module_list *list, const struct heap_pointers *heap)
{
    struct search search = {.list = list, .lowest = UINTPTR_MAX};

    for (const struct module *module = list->items; module < list->items + list->count; module++) {
        registry_each (vendor, vendors) {
            if (vendor_owns_file(module->name))
                add_functions(&search, module, *vendor);
        }
    }
    if (search.functions.count && !search.failed) {
        search.has_pagemap = input_open(&search.pagemap, "/proc/thread-self/pagemap");
        /* Runtimes first: another thread's call to one must not seem to have gone round us. */
        search.is_of_vendors = true;
        search.failed = !maps_search(redirect_mapping, &search);
        search.is_of_vendors = false;
        search.failed |= !maps_search(redirect_mapping, &search);
        for (size_t i = 0; i < heap->count; i++)
            redirect_words(&search, NULL, heap->places[i], heap->places[i] + 1);
        if (search.has_pagemap)
            input_close(&search.pagemap);
    }
    vector_free(&search.functions);
    table_free(&search.numbers);
    return !search.failed;
}
