/* Finds a definition through an object's hash table. */
#include "shim/loader/objects/modules.h"
#include "shim/loader/objects/peek.h"

enum {
    LONGEST_CHAIN = 1 << 16 /* for memory that is no longer the table */
};

struct search {
    const struct module *module;
    const char *name, *version;
    ElfW(Sym) * symbol;
};

static bool has_version(const struct module *module, ElfW(Half) index, const char *name)
{
    const char *at = (const char *)module->version_names;
    ElfW(Verdef) version;
    ElfW(Verdaux) first;

    for (; PEEK(version, at); at = version.vd_next ? at + version.vd_next : NULL) {
        if (version.vd_ndx == index)
            return PEEK(first, at + version.vd_aux) &&
                   peek_equals(module->strings + first.vda_name, name);
    }
    return false;
}

static bool is_match(const struct search *search, uint32_t index)
{
    const struct module *module = search->module;
    ElfW(Half) tag = VER_NDX_GLOBAL;

    if (!PEEK(*search->symbol, &module->symbols[index]) || search->symbol->st_shndx == SHN_UNDEF ||
        !peek_equals(module->strings + search->symbol->st_name, search->name) ||
        (module->versions && !PEEK(tag, &module->versions[index])))
        return false;
    if (!search->version || tag <= VER_NDX_GLOBAL)
        return !(tag & VERSION_HIDDEN);
    return has_version(module, tag & ~VERSION_HIDDEN, search->version);
}

static bool search_gnu_hash(const struct search *search)
{
    struct {
        uint32_t buckets, first_hashed, filter_words, shift;
    } header;
    const uint32_t *buckets;
    uint32_t hash = 5381, index, other = 0;

    for (const char *letter = search->name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    if (!PEEK(header, search->module->gnu_hash) || !header.buckets)
        return false;
    buckets = search->module->gnu_hash +
              (sizeof header + header.filter_words * sizeof(ElfW(Addr))) / sizeof *buckets;
    if (!PEEK(index, &buckets[hash % header.buckets]) || !index)
        return false;
    for (uint32_t end = index + LONGEST_CHAIN;
         !(other & 1) && index < end &&
         PEEK(other, &buckets[header.buckets] + (index - header.first_hashed));
         index++) {
        if ((other | 1) == (hash | 1) && is_match(search, index))
            return true;
    }
    return false;
}

static bool search_old_hash(const struct search *search)
{
    const uint32_t *table = search->module->hash;
    uint32_t hash = 0, buckets, index;
    bool readable;

    for (const char *letter = search->name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
    }
    readable = PEEK(buckets, table) && buckets && PEEK(index, table + 2 + hash % buckets);
    for (uint32_t steps = 0; readable && index && steps < LONGEST_CHAIN; steps++) {
        if (is_match(search, index))
            return true;
        readable = PEEK(index, table + 2 + buckets + index);
    }
    return false;
}

bool module_symbol(const struct module *module, const char *name, const char *version,
                   ElfW(Sym) * symbol)
{
    struct search search = {module, name, version, symbol};

    if (!module || !module->symbols || !module->strings)
        return false;
    return module->gnu_hash ? search_gnu_hash(&search) : search_old_hash(&search);
}

void *module_function(const struct module *module, const char *name, const char *version)
{
    ElfW(Sym) symbol;

    if (!module_symbol(module, name, version, &symbol) ||
        (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && ELF64_ST_TYPE(symbol.st_info) != STT_NOTYPE))
        return NULL;
    return (void *)(module->base + symbol.st_value);
}
