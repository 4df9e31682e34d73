/* The ledger's rules at their plainest: linear search, and every total added up afresh after every
 * event. To check a new way of sharing out a total, add it to `model_totals` and to `book`. */
#ifndef TESTS_UNIT_MODEL_H
#define TESTS_UNIT_MODEL_H

#include "tracker/analysis/report.h"

enum {
    MODEL_DEVICES = 4,
    MODEL_ROOM = 128
};

struct model_block {
    struct event made;
    uint64_t born;
    unsigned references;
    struct model_pool *pool;
    bool live, named, was_mapped, free_counted;
    bool awaits_free; /* its address was reused before its free came */
    bool is_probe;
};

struct model_mapping {
    struct event made;
    uint64_t born;
    struct model_block *handle;
    bool live;
};

struct model_pool {
    struct event made;
    uint64_t held;
    bool live, ended;
};

struct model_totals {
    uint64_t bytes[MEASURES];
    uint64_t kinds[KIND_COUNT];
};

struct model_device {
    struct model_totals now, at_peak[MEASURES];
    uint64_t peak_time[MEASURES];
    struct calls calls;
};

struct model {
    uint64_t events;
    bool probing; /* foresight: the handles made now will turn out to be probes */
    struct model_block blocks[MODEL_ROOM];
    struct model_mapping mappings[MODEL_ROOM];
    struct model_pool pools[MODEL_ROOM];
    struct model_device devices[MODEL_DEVICES];
};

#define model_each(item, array) \
    for (__typeof__(*(array)) *item = (array); item < (array) + MODEL_ROOM; item++)

void model_apply(struct model *model, const struct event *event);
/* The live block that an address names now, or NULL. */
struct model_block *model_find(struct model *model, uint16_t space, uint64_t address);
/* A device's index in the report must be its id. */
void model_expect(const struct model *model, const struct report *report);

#endif
