/* Compiles only if the command's own declarations of libdw agree with the real headers. */
#include <dwarf.h>
#include <elfutils/libdwelf.h>

#define LIBDW_DIE Dwarf_Die
#define LIBDW_COMMAND Dwarf_Cmd
#include "tools/common/libdw_abi.h"

#define X(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
LIBDW_FUNCTIONS(X)

_Static_assert(sizeof(struct libdw_die) == sizeof(Dwarf_Die), "size of an entry");
_Static_assert(_Alignof(struct libdw_die) == _Alignof(Dwarf_Die), "alignment of an entry");
_Static_assert(sizeof(Dwarf_Cmd) == sizeof(unsigned), "size of a command");
_Static_assert((int)LIBDW_READ == DWARF_C_READ, "command");
_Static_assert((int)LIBDW_TAG_FUNCTION == DW_TAG_subprogram, "tag");
_Static_assert((int)LIBDW_TAG_INLINED_FUNCTION == DW_TAG_inlined_subroutine, "tag");
