/* The value of MEMTRACK_LIMIT: "20GiB", "50%", "0:20GiB,1:8GiB". */
#ifndef TRACKER_LIMIT_SETTING_H
#define TRACKER_LIMIT_SETTING_H

#include "tracker/base/units.h"

enum {
    LIMITED_DEVICES = 64
};

/* All zeros is no cap. */
struct cap {
    uint64_t amount; /* bytes, or millionths of the capacity */
    bool is_share;
};

struct limits {
    bool is_set;
    struct cap others, by_index[LIMITED_DEVICES];
};

/* A parser for the table of settings; `field` is a struct limits. */
bool limits_parse(struct span text, void *field);
/* In bytes; 0 for no cap. */
uint64_t limits_cap(const struct limits *limits, int index, uint64_t capacity);

#endif
