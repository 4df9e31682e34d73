/* Gathers acts to put among a script's own. A tensor that they free early is not freed again. */
#ifndef TOOLS_WHATIF_INSERTIONS_H
#define TOOLS_WHATIF_INSERTIONS_H

#include "tools/whatif/script.h"

struct insertions {
    struct script *script;
    VECTOR(struct insertion) all;
    struct table families;
};

/* It goes before the act at `place`, and after earlier insertions there. */
void insert(struct insertions *insertions, uint32_t place, struct act act);
/* Of a tensor that the job did not have. */
void insert_new(struct insertions *insertions, uint32_t place, uint32_t slot, uint32_t owner,
                uint64_t size);
static inline void insert_free(struct insertions *insertions, uint32_t place, uint32_t slot)
{
    insert(insertions, place, (struct act){.slot = slot, .type = ACT_FREE});
}
/* Gives the script the merged acts, and frees the rest. */
void insertions_apply(struct insertions *insertions);

#endif
