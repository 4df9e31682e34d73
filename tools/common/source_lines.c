#include "tools/common/source_lines.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/fail.h"
#include "tools/common/libdw_abi.h"
#include "tracker/base/buffer.h"
#include "tracker/base/memory.h"
#include "tracker/base/sort.h"

#define DEBUG_FOLDER "/usr/lib/debug/.build-id"

struct unit_range {
    uint64_t start, end;
    struct libdw_die unit;
};

/* Empty for a binary that has no lines here. */
struct debug_file {
    VECTOR(struct unit_range) ranges;
};

static struct {
#define X(result, name, parameters) result(*name) parameters;
    LIBDW_FUNCTIONS(X)
#undef X
} libdw;
static bool has_libdw;

/* libdw is not safe across threads. Files stay open, since every rank names the same ones. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct intern file_numbers;
static VECTOR(struct debug_file) files;

static void load_libdw(void)
{
    void *library = dlopen(LIBDW_SONAME, RTLD_NOW | RTLD_LOCAL);

    has_libdw = library;
#define X(result, name, parameters)                                                \
    libdw.name = has_libdw ? (__typeof__(libdw.name))dlsym(library, #name) : NULL; \
    has_libdw = libdw.name;
    LIBDW_FUNCTIONS(X)
#undef X
}

static bool has_build_id(struct Dwarf *dwarf, const char *wanted)
{
    const void *bytes = NULL;
    ssize_t length = libdw.dwelf_elf_gnu_build_id(libdw.dwarf_getelf(dwarf), &bytes);
    struct buffer text = {0};
    bool same;

    for (ssize_t i = 0; i < length; i++)
        buffer_format(&text, "%02x", ((const uint8_t *)bytes)[i]);
    same = !strcmp(buffer_text(&text), wanted);
    buffer_free(&text);
    return same;
}

static int by_start(const void *first, const void *second)
{
    const struct unit_range *a = first, *b = second;

    return ORDER(a->start, b->start);
}

/* libdw's own search needs .debug_aranges, which clang leaves out. */
static void index_units(struct debug_file *file, struct Dwarf *dwarf)
{
    struct Dwarf_CU *unit = NULL;
    struct unit_range range;

    while (libdw.dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0) {
        uint64_t base;
        ptrdiff_t at = 0;

        while ((at = libdw.dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0) {
            /* Code that the linker dropped is left at 0. */
            if (range.start && range.start < range.end && !vector_push(&file->ranges, range))
                or_die(NULL);
        }
    }
    vector_sort(&file->ranges, by_start);
}

/* The path is the trace's word, so it may name a pipe or a device. */
static bool try_file(struct debug_file *file, const char *path, const char *build_id)
{
    struct stat facts;
    struct Dwarf *dwarf;
    int descriptor;

    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        (descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
        return false;
    dwarf = libdw.dwarf_begin(descriptor, LIBDW_READ);
    if (dwarf && has_build_id(dwarf, build_id))
        index_units(file, dwarf);
    if (file->ranges.count)
        return true;
    libdw.dwarf_end(dwarf);
    close(descriptor);
    return false;
}

static struct debug_file file_of(const struct catalog *catalog, struct binary binary)
{
    const char *path = catalog_name(catalog, binary.path);
    const char *id = catalog_name(catalog, binary.build_id);
    struct debug_file file = {0};
    struct buffer text = {0};
    uint32_t number;

    if (!path || !id || strlen(id) < 4 || id[strspn(id, "0123456789abcdef")])
        return file;
    buffer_format(&text, "%s %s", id, path);
    number = intern_add(&file_numbers, buffer_text(&text), text.length, SIZE_MAX);
    if (number > files.count) {
        buffer_truncate(&text, 0);
        buffer_format(&text, DEBUG_FOLDER "/%.2s/%s.debug", id, id + 2);
        if (!try_file(&file, path, id))
            try_file(&file, buffer_text(&text), id);
        if (!vector_push(&files, file))
            or_die(NULL);
    }
    buffer_free(&text);
    return number ? files.items[number - 1] : file;
}

static int against_range(const void *address, const void *element)
{
    const struct unit_range *range = element;
    uint64_t at = *(const uint64_t *)address;

    return at < range->start ? -1 : at >= range->end;
}

static const char *function_at(struct libdw_die *unit, uint64_t address)
{
    struct libdw_die *scopes = NULL;
    int count = libdw.dwarf_getscopes(unit, address, &scopes);
    const char *name = NULL;

    for (int i = 0; i < count && !name; i++) {
        int tag = libdw.dwarf_tag(&scopes[i]);

        if (tag == LIBDW_TAG_FUNCTION || tag == LIBDW_TAG_INLINED_FUNCTION)
            name = libdw.dwarf_diename(&scopes[i]);
    }
    if (count > 0)
        free(scopes);
    return name;
}

static void name_frame(struct catalog *catalog, uint32_t id, struct frame frame,
                       const struct debug_file *file, enum additions additions)
{
    struct unit_range *range = bsearch(&frame.offset, file->ranges.items, file->ranges.count,
                                       sizeof *range, against_range);
    struct Dwarf_Line_s *line = range ? libdw.dwarf_getsrc_die(&range->unit, frame.offset) : NULL;
    int number = 0;

    if (!line || libdw.dwarf_lineno(line, &number) != 0 || number <= 0)
        return;
    if (!frame.function && additions == ADD_LINES_AND_FUNCTIONS)
        frame.function = catalog_add_name(catalog, function_at(&range->unit, frame.offset));
    frame.file = catalog_add_name(catalog, libdw.dwarf_linesrc(line, NULL, NULL));
    catalog_name_frame(catalog, (struct naming){id, frame.function, frame.file, (uint32_t)number});
}

void source_lines_add(struct catalog *catalog, enum additions additions)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t binaries = catalog_count(catalog, CATALOG_BINARIES);
    struct debug_file *found;

    pthread_once(&once, load_libdw);
    if (!has_libdw)
        return;
    found = or_die(calloc(binaries + 1, sizeof *found));
    pthread_mutex_lock(&lock);
    for (uint32_t id = 1; id <= binaries; id++)
        found[id] = file_of(catalog, catalog_binary(catalog, id));
    for (uint32_t id = 1; id <= catalog_count(catalog, CATALOG_FRAMES); id++) {
        struct frame frame = catalog_frame(catalog, id);

        if (frame.binary <= binaries && found[frame.binary].ranges.count && !frame.line)
            name_frame(catalog, id, frame, &found[frame.binary], additions);
    }
    pthread_mutex_unlock(&lock);
    free(found);
}
