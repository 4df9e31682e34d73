#include "shim/loader/objects/got_slots.h"

#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum {
    CALL_SLOT = R_X86_64_JUMP_SLOT,
    ADDRESS_SLOT = R_X86_64_GLOB_DAT,
    VARIABLE_SLOT = R_X86_64_64
};
#elif defined(__aarch64__)
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    ADDRESS_SLOT = R_AARCH64_GLOB_DAT,
    VARIABLE_SLOT = R_AARCH64_ABS64
};
#endif

/* Most relocations name no symbol, and the linker puts those first. */
static struct relocations relocations_of(const struct module *module)
{
    struct relocations all = {module_table(module, DT_JMPREL), module_table(module, DT_RELA), 0, 0};
    size_t nameless = module_number(module, DT_RELACOUNT);

    all.call_count = all.calls ? module_number(module, DT_PLTRELSZ) / sizeof *all.calls : 0;
    all.other_count = all.others ? module_number(module, DT_RELASZ) / sizeof *all.others : 0;
    if (all.others && nameless <= all.other_count) {
        all.others += nameless;
        all.other_count -= nameless;
    }
    return all;
}

bool slots_next(const struct module *module, size_t *cursor, struct slot *slot)
{
    struct relocations all = *cursor ? slot->all : relocations_of(module);

    while (*cursor < all.call_count + all.other_count) {
        size_t at = (*cursor)++;
        const ElfW(Rela) *entry =
            at < all.call_count ? &all.calls[at] : &all.others[at - all.call_count];
        size_t symbol = ELF64_R_SYM(entry->r_info), type = ELF64_R_TYPE(entry->r_info);

        if (type == CALL_SLOT || type == ADDRESS_SLOT ||
            (type == VARIABLE_SLOT && !entry->r_addend)) {
            *slot = (struct slot){(void **)(module->base + entry->r_offset),
                                  module->strings + module->symbols[symbol].st_name, symbol,
                                  type != VARIABLE_SLOT && !module->symbols[symbol].st_shndx, all};
            return true;
        }
    }
    return false;
}

const char *slot_version(const struct module *module, const struct slot *slot)
{
    const char *file = module->versions ? module_table(module, DT_VERNEED) : NULL;

    for (size_t files = module_number(module, DT_VERNEEDNUM); file && files; files--) {
        const ElfW(Verneed) *need = (const void *)file;
        const char *entry = file + need->vn_aux;

        for (size_t i = 0; i < need->vn_cnt; i++) {
            const ElfW(Vernaux) *version = (const void *)entry;

            if (version->vna_other == (module->versions[slot->symbol] & ~VERSION_HIDDEN))
                return module->strings + version->vna_name;
            entry += version->vna_next;
        }
        file += need->vn_next;
    }
    return NULL;
}

static bool is_read_only(const struct module *module, uintptr_t page, uintptr_t page_size)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->base + segment->p_vaddr;

        if (segment->p_type == PT_GNU_RELRO)
            return page >= (start & -page_size) && page < ((start + segment->p_memsz) & -page_size);
    }
    return false;
}

static bool is_data(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];

        if (segment->p_type == PT_LOAD &&
            address - module->base - segment->p_vaddr < segment->p_memsz)
            return segment->p_flags & PF_W;
    }
    return false;
}

/* Visits take turns, so two threads never change one page's protection at once. */
bool slot_write(const struct module *module, void **address, void *function)
{
    uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)address & -page_size;
    bool read_only = is_read_only(module, page, page_size);

    if (!is_data(module, (uintptr_t)address) || (uintptr_t)address % sizeof *address ||
        (read_only && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE)))
        return false;
    __atomic_store_n(address, function, __ATOMIC_RELEASE);
    if (read_only)
        mprotect((void *)page, page_size, PROT_READ);
    return true;
}
