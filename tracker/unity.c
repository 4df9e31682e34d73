/* Every event passes through these files. They are compiled as one, so that any compiler can inline
 * across them; their static names must differ. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "tracker/analysis/topics/peaks.c"
#include "tracker/base/table.c"
#include "tracker/ledger/accounts.c"
#include "tracker/ledger/blocks.c"
#include "tracker/ledger/devices.c"
#include "tracker/ledger/ledger.c"
#include "tracker/ledger/store.c"
#include "tracker/ledger/tensors.c"
// NOLINTEND(bugprone-suspicious-include)
