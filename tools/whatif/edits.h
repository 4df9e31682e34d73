/* Changes to the job itself. Each rewrites a script's copy, or says why it cannot. */
#ifndef TOOLS_WHATIF_EDITS_H
#define TOOLS_WHATIF_EDITS_H

#include "tools/whatif/scenario.h"

#define ALREADY_IN_USE "already in use"

edit_function edit_to_bf16, edit_to_8bit_optimizer, edit_to_checkpoint, edit_to_shard;

#endif
