#include "shim/core/devices.h"

#include <string.h>

#include "shim/core/fork.h"
#include "shim/core/limit.h"
#include "shim/core/notes.h"
#include "shim/core/session.h"

static struct {
    pthread_mutex_t lock;
    _Atomic int count;
    struct {
        const char *vendor;          /* the catalog's copy */
        const char *_Atomic literal; /* an equal string that never changes, or NULL */
        int index;
        _Atomic bool described;
    } items[MAX_DEVICES]; /* by id, from 1 */
} devices;

int devices_find(const char *vendor, int index)
{
    for (int id = 1, count = devices.count; id <= count; id++) {
        if (devices.items[id].index == index && !strcmp(devices.items[id].vendor, vendor))
            return id;
    }
    return NO_DEVICE;
}

int devices_find_literal(const char *vendor, int index)
{
    int found;

    for (int id = 1, count = devices.count; id <= count; id++) {
        if (devices.items[id].index == index && devices.items[id].literal == vendor)
            return id;
    }
    if ((found = devices_find(vendor, index)) != NO_DEVICE)
        devices.items[found].literal = vendor;
    return found;
}

static uint32_t name_id(const char *text)
{
    return *text ? catalog_add_name(&session.catalog, text) : 0;
}

/* Describes a device that is known, or a new one for NO_DEVICE. */
static int publish(int id, const char *vendor, int index, const struct device_facts *facts)
{
    struct event event = {
        .type = EVENT_DEVICE,
        .index = index,
        .capacity = facts->capacity,
        .backend = catalog_add_name(&session.catalog, vendor),
        .name = name_id(facts->name),
        .uuid = name_id(facts->uuid),
    };
    bool is_new = id == NO_DEVICE;

    if (is_new) {
        id = devices.count + 1;
        if (id >= MAX_DEVICES || !event.backend)
            return NO_DEVICE;
        devices.items[id].vendor = catalog_name(&session.catalog, event.backend);
        devices.items[id].literal = NULL;
        devices.items[id].index = index;
        devices.items[id].described = false;
    }
    limit_open(id, facts->limit);
    event.device = (uint8_t)id;
    session_publish(&event);
    devices.count += is_new; /* last, so that no event names the device before its description */
    return id;
}

/* memtrack_alloc may name a device before its vendor has met it. */
static bool needs_describing(int id, bool can_describe)
{
    return id == NO_DEVICE || (can_describe && !devices.items[id].described);
}

int devices_prepare(const char *vendor, int index,
                    void (*describe)(int index, struct device_facts *facts))
{
    int id = devices_find(vendor, index);
    struct device_facts facts;
    bool is_first;

    if (!needs_describing(id, describe) || !session_prepare())
        return id;
    memset(&facts, 0, sizeof facts);
    if (describe && index != INDEX_UNKNOWN)
        describe(index, &facts);
    pthread_mutex_lock(&devices.lock);
    id = devices_find(vendor, index);
    is_first = needs_describing(id, describe);
    if (is_first && (id = publish(id, vendor, index, &facts)) != NO_DEVICE)
        devices.items[id].described = describe;
    pthread_mutex_unlock(&devices.lock);
    if (id == NO_DEVICE)
        note(NOTE_INEXACT, "there was no room to track every device");
    else if (is_first && facts.watch)
        facts.watch(id, facts.uuid);
    if (is_first && facts.limit)
        note(NOTE_ONLY,
             SETTING_PREFIX "LIMIT caps %s:%d at %s reserved. That leaves out the context's "
                            "overhead, which a card of that size would have to hold too",
             vendor, index, format_size(facts.limit).text);
    return id;
}

int devices_open(const char *vendor, int index,
                 void (*describe)(int index, struct device_facts *facts))
{
    return session_start() ? devices_prepare(vendor, index, describe) : NO_DEVICE;
}

static void forget_devices(void)
{
    devices.count = 0;
    pthread_mutex_init(&devices.lock, NULL);
}
AFTER_FORK(forget_devices);
