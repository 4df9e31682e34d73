/* A random job that does only what a vendor would allow, told to a ledger and to the model. */
#ifndef TESTS_UNIT_WORKLOAD_H
#define TESTS_UNIT_WORKLOAD_H

#include "tests/unit/model.h"
#include "tracker/ledger/books/books.h"

enum feature {
    WITH_LATE_FREES = 1 << 0,
    WITH_POOLS = 1 << 1,
    WITH_HANDLES = 1 << 2,
    WITH_PROBES = 1 << 3,
    WITH_GROUPS = 1 << 4,
    WITH_EVERYTHING = ~0
};

struct workload {
    enum feature features;
    struct ledger ledger;
    struct model model;
    uint64_t time;
    /* Frees that the vendor has carried out and that are not published yet. */
    struct late_free {
        const struct model_block *block;
        uint64_t began;
    } late[4];
};

void workload_start(struct workload *job, enum feature features);
void workload_step(struct workload *job);

#endif
