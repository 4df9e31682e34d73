/* Every allocation passes through these files. They are compiled as one, so that any compiler can
 * inline across them; their static names must differ. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "shim/calls/call.c"
#include "shim/calls/caller_kind.c"
#include "shim/vendors/cuda/contexts.c"
#include "shim/vendors/cuda/memory/plain.c"
#include "shim/vendors/cuda/memory/pools.c"
#include "shim/vendors/cuda/pool_sizes.c"
#include "shim/vendors/cuda/queries.c"
// NOLINTEND(bugprone-suspicious-include)
