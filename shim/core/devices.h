/* Gives each vendor's devices the ids that events carry. */
#ifndef SHIM_CORE_DEVICES_H
#define SHIM_CORE_DEVICES_H

#include <stdint.h>

#include "shim/core/device_id.h"

/* What is not known stays empty. */
struct device_facts {
    char name[128], uuid[48];
    uint64_t capacity;
    uint64_t limit;                          /* the cap that its vendor enforces */
    void (*watch)(int id, const char *uuid); /* starts sampling what the driver says is used */
};

/* The device's id, or NO_DEVICE. The first use starts the session and calls `describe`, which may
 * be NULL. `index` may be INDEX_UNKNOWN. */
int devices_open(const char *vendor, int index,
                 void (*describe)(int index, struct device_facts *facts));
/* The same for a device that may never be used: it leaves the session no more than ready. */
int devices_prepare(const char *vendor, int index,
                    void (*describe)(int index, struct device_facts *facts));
/* NO_DEVICE unless it has been opened. */
int devices_find(const char *vendor, int index);
/* The same for a name that is a constant of ours; it compares no text after the first time. */
int devices_find_literal(const char *vendor, int index);

#endif
