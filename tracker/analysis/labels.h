/* Says in a few words what a stack is, as its user would. */
#ifndef TRACKER_ANALYSIS_LABELS_H
#define TRACKER_ANALYSIS_LABELS_H

#include "tracker/base/memory.h"
#include "tracker/events/catalog.h"

/* Both are the host's own bytes, not yet escaped. `place` may be empty. */
struct label {
    char what[160];  /* LlamaMLP.forward; backward */
    char place[200]; /* modeling_llama.py:155 < train.py:41; MmBackward0 */
};

void label_of(struct label *label, const struct catalog *catalog, uint32_t stack, uint32_t owner);
/* The same, faster for stacks that share frames. The memo starts as all zeros; free its vector. */
struct label_memo {
    VECTOR(uint8_t) traits;
};
void label_one_of_many(struct label *label, const struct catalog *catalog, uint32_t stack,
                       uint32_t owner, struct label_memo *memo);
/* The same less any native frame's line, which only the command can know. */
void label_as_recorded(struct label *label, const struct catalog *catalog, uint32_t stack,
                       uint32_t owner);
/* Of "model.py:155 < train.py:41" the user's own line, and of "solver.c:12 < main" the line. */
void label_shorten_place(char *place);
bool label_has_python(const struct catalog *catalog, uint32_t id);
/* Which frames are plumbing: a framework's, the standard library's, the vendor's,
 * or native code under Python. `flags` has room for each frame of the stack. */
void label_find_plumbing(const struct catalog *catalog, uint32_t stack, bool *flags);

#endif
