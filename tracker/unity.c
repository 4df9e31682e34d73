/* Every event passes through these files. They are compiled as one, so that any compiler can inline
 * across them; their static names must differ. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "tracker/base/table.c"
#include "tracker/ledger/blocks/allocators.c"
#include "tracker/ledger/blocks/blocks.c"
#include "tracker/ledger/blocks/segments.c"
#include "tracker/ledger/blocks/tensors.c"
#include "tracker/ledger/cache/cache_pools.c"
#include "tracker/ledger/ledger.c"
#include "tracker/ledger/store/store.c"
#include "tracker/ledger/totals/accounts.c"
#include "tracker/ledger/totals/devices.c"
#include "tracker/ledger/totals/graphs.c"
#include "tracker/ledger/totals/peaks.c"
#include "tracker/ledger/training/forwards.c"
#include "tracker/ledger/training/high_points.c"
#include "tracker/ledger/training/lifetimes.c"
#include "tracker/ledger/training/phases.c"
// NOLINTEND(bugprone-suspicious-include)
