/* Another batch size. A trace has no shapes, so which tensors grow with it is inferred. */
#ifndef TOOLS_WHATIF_BATCH_H
#define TOOLS_WHATIF_BATCH_H

#include "tools/whatif/script.h"

/* Sets each family's `follows_batch` and `is_doubtful`. False if there is nothing to go by. */
bool batch_classify(struct script *script);
void batch_scale(struct script *script, double factor);

#endif
