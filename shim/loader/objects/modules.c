/* Keeps a copy of the loader's list, and brings it up to date at each visit by following the
 * loader's own links. That is done under the list's lock if it is free, and else without it. */
#include "shim/loader/objects/modules.h"

#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "shim/loader/objects/locks.h"
#include "shim/loader/objects/peek.h"
#include "shim/loader/objects/unloads.h"
#include "tracker/base/memory.h"
#include "tracker/base/os.h"

enum {
    USUAL_COPIES = 1280, /* bytes for one object's headers and names */
    LONGEST_MAP = 1024,  /* how far into a link_map its program headers are looked for */
    MOST_ATTEMPTS = 32
};

/* Private fields of glibc's link_map, which are found by the values that the program's has. */
struct map_headers {
    const ElfW(Phdr) * segments;
    ElfW(Addr) entry;
    ElfW(Half) count;
};

AT_LOAD static struct snapshot {
    struct module_list list;
    uint32_t era;
    size_t headers_offset;
    /* The modules fill the room from its start, and their copies from its end. */
    char *room, *copies;
    size_t bytes;
    bool is_full;
} snapshot;

/* The host's calls depend on the list, so up to here it needs no memory from the kernel. */
static alignas(
    struct module) char first_room[USUAL_MODULES * (sizeof(struct module) + USUAL_COPIES)];

/* The pid of the process in which a visit is in progress, so that a child can tell that its holder
 * stayed behind. */
AT_LOAD static _Atomic uint32_t holder, waiters;
static _Thread_local bool is_visiting;
AT_LOAD static _Atomic bool came_late;

size_t module_number(const struct module *module, int tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader relocates some of these entries in place, and none in a read-only section. */
const void *module_table(const struct module *module, int tag)
{
    uintptr_t value = module_number(module, tag);

    if (value && (value < module->start || value >= module->end))
        value += module->base;
    return (const void *)value;
}

/* A library can be mapped into the gap between the segments of an object that the kernel loaded,
 * such as the 2 MiB in the loader of glibc 2.28. */
static bool is_in_a_segment(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->base + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && address >= (start & -(uintptr_t)getpagesize()) &&
            address < start + segment->p_memsz)
            return true;
    }
    return false;
}

const struct module *modules_containing(const struct module_list *list, const void *address)
{
    for (const struct module *module = list->items; module < list->items + list->count; module++) {
        if ((uintptr_t)address >= module->start && (uintptr_t)address < module->end &&
            is_in_a_segment(module, (uintptr_t)address))
            return module;
    }
    return NULL;
}

const struct module *modules_named(const struct module_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!strcmp(list->items[i].name, name))
            return &list->items[i];
    }
    return NULL;
}

const struct module *modules_needed(const struct module_list *list, const struct module *module,
                                    const ElfW(Dyn) * entry)
{
    static char path[PATH_MAX];
    const char *name;

    if (entry->d_tag != DT_NEEDED ||
        !peek_text(path, sizeof path, module->strings + entry->d_un.d_val))
        return NULL;
    name = basename(path);
    for (const struct module *other = list->items; other < list->items + list->count; other++) {
        if (!strcmp(other->name, name) || !strcmp(basename(other->path), name))
            return other;
    }
    return NULL;
}

/* The program, the preloads and all that they need come first in the list. */
static size_t count_initial(const struct module_list *list)
{
    size_t count = 1;

    for (size_t i = 0; i < count; i++) {
        const struct module *module = &list->items[i];

        for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
            const struct module *needed = modules_needed(list, module, entry);

            if (needed && needed >= list->items + count)
                count = (size_t)(needed - list->items) + 1;
        }
    }
    return count;
}

static size_t find_headers_offset(void)
{
    uintptr_t segments = getauxval(AT_PHDR), count = getauxval(AT_PHNUM);
    struct map_headers headers;

    for (size_t offset = sizeof(struct link_map);
         offset < LONGEST_MAP && PEEK(headers, (const char *)_r_debug.r_map + offset);
         offset += sizeof(void *)) {
        if ((uintptr_t)headers.segments == segments && headers.count == count)
            return offset;
    }
    return 0;
}

static void *copy(const void *from, size_t bytes)
{
    size_t left =
        (size_t)(snapshot.copies - (const char *)&snapshot.list.items[snapshot.list.count]);
    size_t taken = (bytes + sizeof(void *) - 1) & -sizeof(void *);

    if (left < sizeof(struct module) + taken) {
        snapshot.is_full = true;
        return NULL;
    }
    snapshot.copies -= taken;
    return peek(snapshot.copies, from, bytes) ? snapshot.copies : NULL;
}

static const char *copy_text(const char *from)
{
    AT_LOAD static char usual[256];
    static char longest[PATH_MAX];
    const char *text = peek_text(usual, sizeof usual, from)       ? usual
                       : peek_text(longest, sizeof longest, from) ? longest
                                                                  : NULL;

    return text ? copy(text, strlen(text) + 1) : NULL;
}

static void read_segments(struct module *module)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->base + segment->p_vaddr;
        size_t entries = segment->p_memsz / sizeof *module->dynamic;
        ElfW(Dyn) * dynamic;

        if (segment->p_type == PT_DYNAMIC && start == (uintptr_t)module->link.l_ld && entries &&
            (module->dynamic = dynamic = copy(module->link.l_ld, entries * sizeof *dynamic)))
            dynamic[entries - 1].d_tag = DT_NULL;
        if (segment->p_type == PT_LOAD && (!module->end || start < module->start))
            module->start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module->end)
            module->end = start + segment->p_memsz;
    }
}

/* An object that is half unloaded has no segments. False when even its record has gone. */
static bool read_module(struct module *module)
{
    struct map_headers headers;
    size_t soname;

    if (!PEEK(headers, (const char *)module->map + snapshot.headers_offset) ||
        !(module->path = copy_text(module->link.l_name)))
        return false;
    module->base = module->link.l_addr;
    module->own_segments = headers.segments;
    module->segments = copy(headers.segments, headers.count * sizeof *headers.segments);
    module->segment_count = module->segments ? headers.count : 0;
    read_segments(module);
    module->symbols = module_table(module, DT_SYMTAB);
    module->strings = module_table(module, DT_STRTAB);
    module->gnu_hash = module_table(module, DT_GNU_HASH);
    module->hash = module_table(module, DT_HASH);
    module->versions = module_table(module, DT_VERSYM);
    module->version_names = module_table(module, DT_VERDEF);
    soname = module->strings ? module_number(module, DT_SONAME) : 0;
    module->name = soname ? copy_text(module->strings + soname) : NULL;
    module->name = module->name ? module->name : basename(module->path);
    return !snapshot.is_full;
}

static void keep_first(size_t count)
{
    const struct module *last = count ? &snapshot.list.items[count - 1] : NULL;

    snapshot.copies = last ? last->copies : snapshot.room + snapshot.bytes;
    snapshot.list.count = count;
}

static bool is_known(size_t at, const struct module *module)
{
    const struct module *known = &snapshot.list.items[at];

    return at < snapshot.list.count && known->map == module->map &&
           !memcmp(&known->link, &module->link, offsetof(struct link_map, l_next));
}

static bool follows(const struct link_map *previous, const struct link_map *map)
{
    const struct link_map *next;

    return !previous || (PEEK(next, &previous->l_next) && next == map);
}

/* False if the list changed under us. A record that has been freed may still look good, so it is
 * believed only if its neighbour points to it after it has been read. The links back are set a
 * moment late, and in a forked child perhaps never, so the last attempt does without them. */
static bool follow_links(bool checks_back)
{
    size_t at = snapshot.list.initial;
    const struct link_map *previous = at ? snapshot.list.items[at - 1].map : NULL;
    const struct link_map *map = _r_debug.r_map;
    struct module module;

    if (previous && !PEEK(map, &previous->l_next))
        return false;
    for (; map; previous = map, map = module.link.l_next, at++) {
        module.map = map;
        if (!PEEK(module.link, map) || (checks_back && module.link.l_prev != previous))
            return false;
        if (!is_known(at, &module)) {
            keep_first(at);
            module = (struct module){.map = map, .link = module.link};
            if (!read_module(&module) || !follows(previous, map))
                return false;
            module.copies = snapshot.copies;
            ((struct module *)snapshot.room)[snapshot.list.count++] = module;
        } else if (!follows(previous, map)) {
            return false;
        }
    }
    keep_first(at);
    return true;
}

static void move_to(char *room, size_t bytes)
{
    snapshot = (struct snapshot){.list.items = (const struct module *)room,
                                 .headers_offset = find_headers_offset(),
                                 .room = room,
                                 .bytes = bytes};
}

static void grow(void)
{
    char *room = memory_get(2 * snapshot.bytes);

    if (!room)
        return;
    if (snapshot.room != first_room)
        memory_put(snapshot.room, snapshot.bytes);
    move_to(room, 2 * snapshot.bytes);
}

/* After a dlclose, another file may lie at the same address, with the same record. */
static void refresh(void)
{
    struct module_list *list = &snapshot.list;
    uint32_t era = loader_era();

    if (!snapshot.room)
        move_to(first_room, sizeof first_room);
    if (snapshot.era != era)
        keep_first(list->initial);
    for (int left = MOST_ATTEMPTS; left-- && !follow_links(left > 1);) {
        if (snapshot.is_full)
            grow();
        snapshot.is_full = false;
    }
    snapshot.era = era;
    if (!list->initial && list->count)
        list->initial = count_initial(list);
    if (!list->self || list->self >= list->items + list->initial)
        list->self = modules_containing(list, &snapshot);
    came_late = list->self && list->self >= list->items + list->initial;
}

bool modules_came_late(void)
{
    return came_late;
}

static void lock(void)
{
    uint32_t pid = (uint32_t)getpid(), held = 0;

    while (!atomic_compare_exchange_strong(&holder, &held, pid)) {
        if (held != pid)
            continue;
        waiters++;
        futex_wait(&holder, pid, FOREVER);
        waiters--;
        held = 0;
    }
    if (held)
        snapshot.room = NULL; /* it was forked half way through a change */
}

static void unlock(void)
{
    holder = 0;
    if (waiters)
        futex_wake(&holder);
}

void *modules_visit(void *(*visit)(const struct module_list *, void *), void *argument)
{
    struct signal_guard signal_guard;
    int saved = errno;
    bool is_locked;
    void *result;

    if (is_visiting)
        return visit(&snapshot.list, argument);
    signal_guard_enter(&signal_guard);
    lock();
    is_visiting = true;
    peek_set_locked(is_locked = loader_try_lock_list());
    refresh();
    result = visit(&snapshot.list, argument);
    if (is_locked)
        loader_unlock_list();
    is_visiting = false;
    unlock();
    signal_guard_leave(&signal_guard);
    errno = saved;
    return result;
}

/* Without the counts of loads and unloads, libgcc leaves alone the cache that the lock guards. */
int modules_iterate(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    int result = 0;

    if (!is_visiting)
        return dl_iterate_phdr(callback, argument);
    for (size_t i = 0; !result && i < snapshot.list.count; i++) {
        const struct module *module = &snapshot.list.items[i];
        struct dl_phdr_info info = {.dlpi_addr = module->base,
                                    .dlpi_name = module->path,
                                    .dlpi_phdr = module->segments,
                                    .dlpi_phnum = (ElfW(Half))module->segment_count};

        if (module->segment_count)
            result = callback(&info, offsetof(struct dl_phdr_info, dlpi_adds), argument);
    }
    return result;
}

struct description {
    const void *address;
    struct module *module;
};

static void *describe(const struct module_list *list, void *argument)
{
    const struct description *wanted = argument;
    const struct module *module = modules_containing(list, wanted->address);

    if (!module)
        return NULL;
    *wanted->module = *module;
    wanted->module->path = module->link.l_name;
    wanted->module->segments = module->own_segments;
    wanted->module->dynamic = module->link.l_ld;
    return wanted->module;
}

bool modules_describe(const void *address, struct module *module)
{
    return modules_visit(describe, &(struct description){address, module});
}
