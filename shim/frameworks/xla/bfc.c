#include "shim/frameworks/xla/bfc.h"

#include <string.h>

#include "shim/calls/pool_devices.h"
#include "shim/calls/pool_guard.h"
#include "shim/calls/pool_hook.h"
#include "shim/core/scopes.h"
#include "shim/frameworks/xla/runs.h"

enum {
    MEMORY_OF_HOST = 2,
    MEMORY_PINNED = 3,
    /* In std::optional<AllocatorStats>. */
    WORD_OF_LIMIT = 4,
    WORD_OF_HAS_LIMIT = 5,
    SIZE_OF_STRING = 32
};

static bool is_on_host(const struct bfc_methods *methods, const void *object)
{
    int type = methods->memory_type(object);

    return type == MEMORY_OF_HOST || type == MEMORY_PINNED;
}

/* For a pool that refuses its very first request. "GPU_0_bfc" is short enough to lie inside a
 * std::string, wherever that is. */
static int device_by_name(const struct bfc_methods *methods, void *object)
{
    struct bfc_result name = methods->name ? methods->name(object) : (struct bfc_result){{0}};
    const char *at = memmem(&name, SIZE_OF_STRING, "GPU_", strlen("GPU_"));
    int ordinal = 0, device;

    if (!at)
        return NO_DEVICE;
    for (at += strlen("GPU_"); *at >= '0' && *at <= '9' && ordinal < MAX_DEVICES; at++)
        ordinal = 10 * ordinal + *at - '0';
    device = devices_find("cuda", ordinal);
    return device == NO_DEVICE ? devices_find("hip", ordinal) : device;
}

static uint64_t limit_of(const struct bfc_methods *methods, void *object)
{
    struct bfc_result stats =
        methods->statistics ? methods->statistics(object) : (struct bfc_result){{0}};

    return (uint8_t)stats.words[WORD_OF_HAS_LIMIT] == 1 && stats.words[WORD_OF_LIMIT] > 0
               ? (uint64_t)stats.words[WORD_OF_LIMIT]
               : 0;
}

struct request {
    const struct bfc_methods *methods;
    void *object, *address;
    size_t alignment, bytes;
    const struct bfc_attributes *attributes;
};

static void forward(void *context)
{
    struct request *it = context;

    it->address = it->attributes
                      ? it->methods->allocate(it->object, it->alignment, it->bytes, it->attributes)
                      : it->methods->allocate_plainly(it->object, it->alignment, it->bytes);
}

void *bfc_allocate(const struct bfc_methods *methods, void *object, size_t alignment, size_t bytes,
                   const struct bfc_attributes *attributes)
{
    struct request request = {methods, object, NULL, alignment, bytes, attributes};
    struct pool_tensor array = {.size = bytes};
    void *address;
    int saved;

    /* One form of the method may call the other. */
    if (call_pool || !bytes || is_on_host(methods, object)) {
        forward(&request);
        return request.address;
    }
    pool_guard(bytes, (uintptr_t)object, forward, &request);
    address = request.address;
    saved = errno;
    array.device = pool_device((uintptr_t)object);
    if (array.device == NO_DEVICE && !address)
        array.device = device_by_name(methods, object);
    if (array.device != NO_DEVICE && session_start()) {
        array.stack = runs_find_stack(array.device, bytes, &array.marks);
        array.stack = array.stack ? array.stack : pool_take_stack();
        array.scope = scopes_current();
        if (address) {
            array.address = (uintptr_t)address;
            array.size = methods->size_of(object, address);
            pool_add_tensor(&array);
        } else {
            pool_gave_up(&array, limit_of(methods, object),
                         !attributes || attributes->retry_on_failure);
        }
    }
    errno = saved;
    return address;
}

void bfc_free(const struct bfc_methods *methods, void *object, void *address)
{
    int device = address ? pool_device((uintptr_t)object) : NO_DEVICE;

    /* A pool for the host may have the address of one that has gone. */
    if (device != NO_DEVICE && !is_on_host(methods, object))
        pool_free_tensor(device, (uintptr_t)address);
    methods->free(object, address);
}
