/* The pieces of segments, and ordered sets of them: treaps whose priorities are hashes of the ids.
 */
#ifndef TOOLS_ALLOCATOR_PIECES_H
#define TOOLS_ALLOCATOR_PIECES_H

#include <stdbool.h>
#include <stdint.h>

enum piece_state {
    PIECE_FREE,
    PIECE_USED,
    PIECE_PENDING, /* freed, but another stream still uses it */
    PIECE_UNMAPPED
};

/* A part of a segment. Sets are in order of the first three members. Id 0 is "none". */
struct piece {
    uint64_t fit; /* its size, or 0 in a set of unmapped ones */
    uint32_t age; /* its segment's number, or 0 where addresses alone decide */
    uint32_t pool;
    uint64_t address, size;
    uint32_t previous, next; /* in the segment */
    uint32_t children[2];
    uint8_t state;
};

static inline bool piece_precedes(const struct piece *a, const struct piece *b)
{
    if (a->fit != b->fit)
        return a->fit < b->fit;
    if (a->age != b->age)
        return a->age < b->age;
    return a->address != b->address ? a->address < b->address : a < b;
}

static inline uint32_t piece_priority(uint32_t id)
{
    return (uint32_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline void set_add(struct piece *all, uint32_t *link, uint32_t id)
{
    uint32_t *ends[2] = {&all[id].children[0], &all[id].children[1]};

    while (*link && piece_priority(*link) > piece_priority(id))
        link = &all[*link].children[piece_precedes(&all[*link], &all[id])];
    for (uint32_t at = *link; at;) {
        bool side = !piece_precedes(&all[at], &all[id]);

        *ends[side] = at;
        ends[side] = &all[at].children[!side];
        at = *ends[side];
    }
    *ends[0] = *ends[1] = 0;
    *link = id;
}

static inline void set_remove(struct piece *all, uint32_t *link, uint32_t id)
{
    uint32_t halves[2] = {all[id].children[0], all[id].children[1]};

    while (*link != id)
        link = &all[*link].children[piece_precedes(&all[*link], &all[id])];
    while (halves[0] && halves[1]) {
        bool side = piece_priority(halves[1]) > piece_priority(halves[0]);

        *link = halves[side];
        link = &all[*link].children[!side];
        halves[side] = *link;
    }
    *link = halves[0] | halves[1];
}

/* The first whose `fit` is at least this, or 0. */
static inline uint32_t set_first(const struct piece *all, uint32_t root, uint64_t fit)
{
    uint32_t found = 0;

    for (; root; root = all[root].children[all[root].fit < fit])
        found = all[root].fit < fit ? found : root;
    return found;
}

/* The one after `id` or, if `step` is -1, before it; 0 at the end. */
static inline uint32_t set_beside(const struct piece *all, uint32_t root, uint32_t id, int step)
{
    uint32_t found = 0;

    while (root) {
        bool is_beyond =
            step > 0 ? piece_precedes(&all[id], &all[root]) : piece_precedes(&all[root], &all[id]);

        found = is_beyond ? root : found;
        root = all[root].children[is_beyond != (step > 0)];
    }
    return found;
}

#endif
