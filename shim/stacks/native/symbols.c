#include "shim/stacks/native/symbols.h"

#include <string.h>

#include "shim/stacks/native/binaries.h"
#include "tracker/base/memory.h"
#include "tracker/base/sort.h"

enum {
    MOST_SEGMENTS = 64,
    SYMBOLS_AT_ONCE = 2048,
    LONGEST_SYMBOL = 2048,
    TEXT_AT_ONCE = 1 << 18,
    MOST_SPELLINGS = 64
};

/* One binary's queries. It is too large for a host thread's stack. */
struct batch {
    struct symbol_query *queries;
    size_t count;
    struct input file;
    ElfW(Ehdr) header;
    union {
        ElfW(Phdr) segments[MOST_SEGMENTS];
        ElfW(Sym) symbols[SYMBOLS_AT_ONCE];
        char name[LONGEST_SYMBOL];
    };
};

static int by_place(const void *left, const void *right)
{
    const struct symbol_query *a = left, *b = right;

    return a->binary != b->binary ? ORDER(a->binary, b->binary) : ORDER(a->offset, b->offset);
}

static bool read_all(const struct batch *batch, void *data, size_t bytes, uint64_t offset)
{
    return input_read(&batch->file, data, bytes, offset) == bytes;
}

static bool read_header(struct batch *batch, uint32_t binary)
{
    const ElfW(Ehdr) *header = &batch->header;

    return read_all(batch, &batch->header, sizeof *header, 0) &&
           !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_shentsize == sizeof(ElfW(Shdr)) && header->e_phnum <= MOST_SEGMENTS &&
           read_all(batch, batch->segments, header->e_phnum * sizeof(ElfW(Phdr)),
                    header->e_phoff) &&
           binaries_is_file(binary, &batch->file, batch->segments, header->e_phnum);
}

static bool open_binary(struct batch *batch, uint32_t binary)
{
    const char *path = binaries_path(binary);

    if (*path == '[' || !input_open(&batch->file, path))
        return false;
    if (read_header(batch, binary))
        return true;
    input_close(&batch->file);
    return false;
}

static bool read_section(const struct batch *batch, size_t index, ElfW(Shdr) * section)
{
    return index < batch->header.e_shnum &&
           read_all(batch, section, sizeof *section,
                    batch->header.e_shoff + index * sizeof *section);
}

static bool read_strings(const struct batch *batch, const ElfW(Shdr) * table, ElfW(Shdr) * strings)
{
    return read_section(batch, table->sh_link, strings) && strings->sh_type == SHT_STRTAB;
}

static size_t first_from(const struct batch *batch, uint64_t offset)
{
    size_t low = 0, high = batch->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (batch->queries[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The tightest symbol wins, and among aliases an exported one. */
static void offer(struct batch *batch, const ElfW(Sym) * symbol, const void *argument)
{
    const ElfW(Shdr) *strings = argument;
    uint64_t rank = ~(symbol->st_size * 2 + (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL));

    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
        symbol->st_name >= strings->sh_size)
        return;
    for (size_t i = first_from(batch, symbol->st_value);
         i < batch->count && batch->queries[i].offset - symbol->st_value < symbol->st_size; i++) {
        if (rank > batch->queries[i].rank) {
            batch->queries[i].rank = rank;
            batch->queries[i].name_position = strings->sh_offset + symbol->st_name;
        }
    }
}

static void scan_table(struct batch *batch, const ElfW(Shdr) * table,
                       void (*visit)(struct batch *, const ElfW(Sym) *, const void *),
                       const void *argument)
{
    size_t total = table->sh_size / sizeof(ElfW(Sym));

    for (size_t done = 0; done < total; done += SYMBOLS_AT_ONCE) {
        size_t count = total - done < SYMBOLS_AT_ONCE ? total - done : SYMBOLS_AT_ONCE;

        if (!read_all(batch, batch->symbols, count * sizeof(ElfW(Sym)),
                      table->sh_offset + done * sizeof(ElfW(Sym))))
            return;
        for (size_t i = 0; i < count; i++)
            visit(batch, &batch->symbols[i], argument);
    }
}

static void search_file(struct batch *batch, symbol_found *found, void *argument)
{
    ElfW(Shdr) section, strings;

    for (size_t i = 0; read_section(batch, i, &section); i++) {
        if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
            read_strings(batch, &section, &strings))
            scan_table(batch, &section, offer, &strings);
    }
    for (size_t i = 0; i < batch->count; i++) {
        const struct symbol_query *query = &batch->queries[i];
        char *name = batch->name;

        if (!query->rank)
            continue;
        name[input_read(&batch->file, name, LONGEST_SYMBOL - 1, query->name_position)] = '\0';
        name[strcspn(name, "@")] = '\0'; /* a version follows */
        if (*name && input_is_open(&batch->file))
            found(query->tag, name, argument);
    }
}

void symbols_find(struct symbol_query *queries, size_t count, symbol_found *found, void *argument)
{
    struct batch *batch = count ? memory_get(sizeof *batch) : NULL;

    sort(queries, count, sizeof *queries, by_place);
    for (size_t first = 0; batch && first < count; first += batch->count) {
        batch->queries = &queries[first];
        for (batch->count = 1; first + batch->count < count; batch->count++) {
            if (batch->queries[batch->count].binary != batch->queries->binary)
                break;
        }
        if (open_binary(batch, batch->queries->binary)) {
            search_file(batch, found, argument);
            input_close(&batch->file);
        }
    }
    memory_put(batch, sizeof *batch);
}

/* A name may stand in the table of strings several times, as the end of longer ones. */
struct placing {
    const char *common, *const *names;
    size_t count;
    struct symbol_place *places;
    struct spelling {
        uint64_t position;
        size_t name;
    } spellings[MOST_SPELLINGS];
    size_t spelling_count;
    char text[TEXT_AT_ONCE + LONGEST_SYMBOL + 1];
};

static void note_spellings(struct placing *placing, const char *hit, uint64_t position_of_text)
{
    for (size_t i = 0; i < placing->count && placing->spelling_count < MOST_SPELLINGS; i++) {
        const char *name = placing->names[i];
        size_t before = (size_t)(strstr(name, placing->common) - name);
        size_t at = (size_t)(hit - placing->text);

        if (at >= before && !strcmp(hit - before, name))
            placing->spellings[placing->spelling_count++] =
                (struct spelling){position_of_text + at - before, i};
    }
}

/* The pieces overlap by the longest name. */
static void find_spellings(const struct batch *batch, struct placing *placing,
                           const ElfW(Shdr) * strings)
{
    for (uint64_t done = 0; done < strings->sh_size; done += TEXT_AT_ONCE) {
        size_t length = input_read(&batch->file, placing->text, sizeof placing->text - 1,
                                   strings->sh_offset + done);
        const char *end = placing->text + length;

        if (!length)
            return;
        placing->text[length] = '\1'; /* a name that is cut off is not a shorter one */
        for (const char *hit = placing->text;
             (hit = memmem(hit, (size_t)(end - hit), placing->common, strlen(placing->common)));
             hit++)
            note_spellings(placing, hit, done);
    }
}

static void place_symbol(struct batch *batch, const ElfW(Sym) * symbol, const void *argument)
{
    const struct placing *placing = argument;

    (void)batch;
    for (size_t i = 0; i < placing->spelling_count && symbol->st_shndx != SHN_UNDEF; i++) {
        if (placing->spellings[i].position == symbol->st_name)
            placing->places[placing->spellings[i].name] =
                (struct symbol_place){symbol->st_value, symbol->st_size};
    }
}

void symbols_place(uint32_t binary, const char *common, const char *const *names, size_t count,
                   struct symbol_place *places)
{
    struct batch *batch = memory_get(sizeof *batch);
    struct placing *placing = memory_get(sizeof *placing);
    ElfW(Shdr) table, strings;

    if (batch && placing && open_binary(batch, binary)) {
        placing->common = common;
        placing->names = names;
        placing->count = count;
        placing->places = places;
        for (size_t i = 0; read_section(batch, i, &table); i++) {
            if (table.sh_type != SHT_SYMTAB || !read_strings(batch, &table, &strings))
                continue;
            find_spellings(batch, placing, &strings);
            if (placing->spelling_count)
                scan_table(batch, &table, place_symbol, placing);
        }
        input_close(&batch->file);
    }
    memory_put(placing, sizeof *placing);
    memory_put(batch, sizeof *batch);
}
