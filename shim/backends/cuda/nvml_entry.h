/* Which entry of NVML's list of processes is ours. In a container the list may have the host's
 * pids, so the entry is told by how it moves with our own calls. docs/launchers.md has the rules.
 */
#ifndef SHIM_BACKENDS_CUDA_NVML_ENTRY_H
#define SHIM_BACKENDS_CUDA_NVML_ENTRY_H

#include "shim/backends/cuda/nvml_query.h"
#include "tracker/ledger.h"

/* What our own books say of a device. */
struct stake {
    uint64_t bytes;    /* that must be resident */
    uint64_t rounding; /* what its pages are thought to add */
    uint64_t ended;    /* how many contexts, modules and graphs have ended so far */
    bool has_context;
};

struct sighting {
    const struct nvml_list *list;
    uint64_t whole; /* what all processes took of the device at that moment, or 0 */
    struct stake stake;
    bool is_steady;     /* the stake stood still while NVML was asked */
    uint64_t known_pid; /* ours, as another device has shown; or UNKNOWN */
};

struct entry {
    unsigned pid;
    uint64_t bytes, before;  /* 0 while it is not listed, UNKNOWN while it has no figure */
    uint64_t peak, overhead; /* if it is ours. The overhead is the latest, less rounding, or 0. */
    uint32_t fits;           /* moves by just our amount */
    bool has_followed;       /* it has moved when we did, and the same way */
    bool is_out, is_refuted; /* it is unlikely to be ours; it cannot be */
    bool is_foreign;         /* its pid is no process that we can see */
};

enum choice {
    CHOICE_NONE,
    CHOICE_BY_PID,
    CHOICE_BY_EVIDENCE,
    CHOICE_BY_OTHER_DEVICE
};

/* Starts as all zeros. */
struct entries {
    VECTOR(struct entry) all;
    struct entry unlisted; /* stands for us if NVML leaves us out */
    struct stake before;   /* when each entry had its `before` */
    bool has_before, was_misled;
    enum choice choice;
    unsigned pid; /* the chosen one */
};

/* False if it has withdrawn its choice. It may have made another. */
bool entries_weigh(struct entries *entries, const struct sighting *sighting);
/* NULL while ours is unknown. */
const struct entry *entries_ours(const struct entries *entries);

#endif
