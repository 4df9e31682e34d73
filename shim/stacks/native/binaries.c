#include "shim/stacks/native/binaries.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "shim/core/session.h"
#include "shim/loader/objects/maps.h"
#include "shim/loader/objects/modules.h"
#include "shim/stacks/native.h"
#include "shim/stacks/native/cache.h"
#include "tracker/base/table.h"

#define NO_FILE "[anonymous]"
#define INTERPRETER (UINT32_C(1) << 31) /* marks a cached id */

enum {
    LONGEST_BUILD_ID = 64,
    BUILD_ID_TEXT = 2 * LONGEST_BUILD_ID + 1,
    LONGEST_NOTES = 1024,
    MOST_BINARIES = 1 << 15,
    SEVERAL_FILES = 2 /* no fingerprint is even */
};

static struct address_cache frames_by_address, binaries_by_start;
/* These stand in for a build id where a binary has none. */
static _Atomic uint32_t fingerprints[MOST_BINARIES];

static bool read_build_id(const ElfW(Phdr) * segment, const uint8_t *notes, size_t size, char *text)
{
    size_t padding = segment->p_align == 8 ? 7 : 3;

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        size_t name = at + sizeof(ElfW(Nhdr)), value;
        ElfW(Nhdr) note;

        memcpy(&note, notes + at, sizeof note);
        value = (name + note.n_namesz + padding) & ~padding;
        if (note.n_type == NT_GNU_BUILD_ID && value + note.n_descsz <= size &&
            note.n_namesz == sizeof "GNU" && !memcmp(notes + name, "GNU", sizeof "GNU") &&
            note.n_descsz && note.n_descsz <= LONGEST_BUILD_ID) {
            for (size_t i = 0; i < note.n_descsz; i++) {
                *text++ = "0123456789abcdef"[notes[value + i] >> 4];
                *text++ = "0123456789abcdef"[notes[value + i] & 15];
            }
            *text = '\0';
            return true;
        }
        at = (value + note.n_descsz + padding) & ~padding;
    }
    return false;
}

static bool is_mapped(const struct module *module, const ElfW(Phdr) * part)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *load = &module->segments[i];

        if (load->p_type == PT_LOAD && part->p_vaddr >= load->p_vaddr &&
            part->p_vaddr + part->p_filesz <= load->p_vaddr + load->p_filesz)
            return true;
    }
    return false;
}

static uint32_t add_build_id(const struct module *module)
{
    char text[BUILD_ID_TEXT];

    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        const uint8_t *notes = (const uint8_t *)(module->base + segment->p_vaddr);

        if (segment->p_type == PT_NOTE && is_mapped(module, segment) &&
            read_build_id(segment, notes, segment->p_filesz, text))
            return catalog_add_name(&session.catalog, text);
    }
    return 0;
}

static uint32_t fingerprint(const struct stat *file, const ElfW(Phdr) * segments, size_t count)
{
    uint64_t hash = hash_mix(hash_mix(file->st_ino, 0), (uint64_t)file->st_size);

    hash =
        hash_mix(hash_mix(hash, (uint64_t)file->st_mtim.tv_sec), (uint64_t)file->st_mtim.tv_nsec);
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash_mix(hash, segments[i].p_vaddr), segments[i].p_memsz);
    return (uint32_t)hash | 1;
}

static void take_fingerprint(uint32_t binary, const struct module *module)
{
    uint32_t earlier = 0, now = SEVERAL_FILES;
    struct stat file;

    if (stat(binaries_path(binary), &file) == 0)
        now = fingerprint(&file, module->segments, module->segment_count);
    if (binary < MOST_BINARIES &&
        !atomic_compare_exchange_strong(&fingerprints[binary], &earlier, now) && earlier != now)
        fingerprints[binary] = SEVERAL_FILES;
}

bool binaries_is_file(uint32_t binary, const struct input *file, const ElfW(Phdr) * segments,
                      size_t count)
{
    const struct catalog *catalog = &session.catalog;
    const char *wanted = catalog_name(catalog, catalog_binary(catalog, binary).build_id);
    uint8_t notes[LONGEST_NOTES];
    char text[BUILD_ID_TEXT];

    if (!wanted)
        return binary < MOST_BINARIES &&
               fingerprints[binary] == fingerprint(&file->status, segments, count);
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        size_t size = segment->p_filesz < sizeof notes ? segment->p_filesz : sizeof notes;

        if (segment->p_type == PT_NOTE &&
            read_build_id(segment, notes, input_read(file, notes, size, segment->p_offset), text))
            return !strcmp(text, wanted);
    }
    return false;
}

struct path_search {
    uintptr_t address;
    uint32_t name;
};

static bool name_if_there(const struct mapping *mapping, void *argument)
{
    struct path_search *search = argument;

    if (*mapping->path && search->address >= mapping->start && search->address < mapping->end)
        search->name = catalog_add_name(&session.catalog, mapping->path);
    return search->name;
}

/* The loader has no path for the program, and a relative one is wrong after a chdir. */
static uint32_t add_path(const struct module *module)
{
    struct path_search search = {.address = module->start};

    if (*module->path != '/' && maps_search(name_if_there, &search) && search.name)
        return search.name;
    return catalog_add_name(&session.catalog,
                            *module->path ? module->path : (const char *)getauxval(AT_EXECFN));
}

static void *find_evaluator(const struct module_list *list, void *module)
{
    (void)list;
    return module_function(module, "_PyEval_EvalFrameDefault", NULL);
}

/* A program that merely embeds CPython has frames of its own, which are worth keeping. */
static bool is_cpython(uint32_t binary, const struct module *module)
{
    return strstr(basename(binaries_path(binary)), "python") &&
           modules_visit(find_evaluator, (void *)module);
}

static uint32_t add_binary(const struct module *module, uint32_t era)
{
    uint32_t id = cache_get(&binaries_by_start, module->start, era);
    struct binary binary;

    if (id)
        return id;
    binary = (struct binary){add_path(module), add_build_id(module)};
    id = catalog_add_binary(&session.catalog, binary);
    if (!binary.build_id)
        take_fingerprint(id, module);
    id |= is_cpython(id, module) ? INTERPRETER : 0;
    cache_put(&binaries_by_start, module->start, era, id);
    return id;
}

static uint32_t add_frame(uintptr_t address)
{
    uint32_t era = loader_era(), id = cache_get(&frames_by_address, address, era), binary;
    struct module module = {0};
    struct catalog *catalog = &session.catalog;
    int saved = errno;

    if (id)
        return id;
    if (modules_describe((const void *)address, &module))
        binary = add_binary(&module, era);
    else
        binary =
            catalog_add_binary(catalog, (struct binary){catalog_add_name(catalog, NO_FILE), 0});
    id = catalog_add_frame(
        catalog, (struct frame){.offset = address - module.base, .binary = binary & ~INTERPRETER});
    id |= binary & INTERPRETER;
    /* A library may yet be loaded where there is none now, and that starts no new era. */
    if (module.end)
        cache_put(&frames_by_address, address, era, id);
    errno = saved;
    return id;
}

struct frame binaries_locate(uintptr_t address)
{
    return catalog_frame(&session.catalog, add_frame(address) & ~INTERPRETER);
}

const char *binaries_path(uint32_t binary)
{
    const struct catalog *catalog = &session.catalog;
    const char *path = catalog_name(catalog, catalog_binary(catalog, binary).path);

    return path ? path : "";
}

void native_describe(const struct native_frame *frames, size_t count, uint32_t *ids,
                     bool *is_interpreter)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t id = add_frame(frames[i].address);

        ids[i] = id & ~INTERPRETER;
        is_interpreter[i] = id & INTERPRETER;
    }
}
