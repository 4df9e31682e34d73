/* The part of elfutils' libdw that is used, so that building needs none of its headers. None of it
 * asks a debuginfod server. tests/integration/report_command/programs/libdw_abi.c holds it to the
 * real header. */
#ifndef TOOLS_COMMON_LIBDW_ABI_H
#define TOOLS_COMMON_LIBDW_ABI_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define LIBDW_SONAME "libdw.so.1"

enum {
    LIBDW_READ = 0,
    LIBDW_TAG_INLINED_FUNCTION = 0x1d,
    LIBDW_TAG_FUNCTION = 0x2e
};

struct libdw_die {
    void *opaque[4];
};

/* libdw's own tags. The test replaces the two types that have none. */
struct Dwarf;
struct Dwarf_CU;
struct Dwarf_Line_s;
struct Elf;
#ifndef LIBDW_DIE
#define LIBDW_DIE struct libdw_die
#define LIBDW_COMMAND unsigned
#endif

#define LIBDW_FUNCTIONS(X)                                                                        \
    X(struct Dwarf *, dwarf_begin, (int, LIBDW_COMMAND))                                          \
    X(int, dwarf_end, (struct Dwarf *))                                                           \
    X(struct Elf *, dwarf_getelf, (struct Dwarf *))                                               \
    X(ssize_t, dwelf_elf_gnu_build_id, (struct Elf *, const void **))                             \
    X(int, dwarf_get_units,                                                                       \
      (struct Dwarf *, struct Dwarf_CU *, struct Dwarf_CU **, uint16_t *, uint8_t *, LIBDW_DIE *, \
       LIBDW_DIE *))                                                                              \
    X(ptrdiff_t, dwarf_ranges, (LIBDW_DIE *, ptrdiff_t, uint64_t *, uint64_t *, uint64_t *))      \
    X(struct Dwarf_Line_s *, dwarf_getsrc_die, (LIBDW_DIE *, uint64_t))                           \
    X(const char *, dwarf_linesrc, (struct Dwarf_Line_s *, uint64_t *, uint64_t *))               \
    X(int, dwarf_lineno, (struct Dwarf_Line_s *, int *))                                          \
    X(int, dwarf_getscopes, (LIBDW_DIE *, uint64_t, LIBDW_DIE **))                                \
    X(int, dwarf_tag, (LIBDW_DIE *))                                                              \
    X(const char *, dwarf_diename, (LIBDW_DIE *))

#endif
