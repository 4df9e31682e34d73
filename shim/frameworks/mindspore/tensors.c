/* Tensors inside DynamicMemPoolBestFit, MindSpore's pool for a GPU. All but the last of these hooks
 * are on its private methods, which run under its mutex, so a tensor's size is what it adds to the
 * pool's own total. */
#include "shim/calls/pool_devices.h"
#include "shim/calls/pool_guard.h"
#include "shim/calls/pool_hook.h"
#include "shim/core/export.h"
#include "shim/core/notes.h"
#include "shim/core/scopes.h"
#include "shim/core/setup.h"
#include "tracker/analysis/labels.h"

#define CLASS "9mindspore6device21DynamicMemPoolBestFit"
#define FIND_SYMBOL "_ZN" CLASS "19FindAvailableMemBufEmbj"
#define GROW_SYMBOL "_ZN" CLASS "20AddMemBlockAndMemBufEmbbj"
#define FREE_SYMBOL "_ZN" CLASS "18FreeTensorMemInnerERKPv"
#define KEEP_SYMBOL "_ZN" CLASS "19KeepTensorMemByAddrERKPvm"
#define ROW_METHOD "N" CLASS "24AllocContinuousTensorMemERKSt6vectorImSaImEEj"
#define ROW_SYMBOL "_Z" ROW_METHOD
#define ROW_THUNK_SYMBOL "_ZTv0_n56_" ROW_METHOD

enum method {
    FIND,
    GROW,
    FREE,
    KEEP,
    ROW,
    ROW_THUNK,
    USED,
    METHODS
};

enum {
    /* A tensor keeps the rest of its piece if that is less. */
    SMALLEST_PIECE = 512
};

static const struct hook methods[METHODS] = {
    [FIND] = {.symbol = FIND_SYMBOL},
    [GROW] = {.symbol = GROW_SYMBOL},
    [FREE] = {.symbol = FREE_SYMBOL},
    [KEEP] = {.symbol = KEEP_SYMBOL},
    [ROW] = {.symbol = ROW_SYMBOL},
    [ROW_THUNK] = {.symbol = ROW_THUNK_SYMBOL},
    [USED] = {.symbol = "_ZNK" CLASS "22TotalUsedMemStatisticsEv"},
};

#define CALLER __builtin_return_address(0)
#define NEXT(method, export) ((__typeof__(export) *)hook_bind(&methods[method], NULL, CALLER))

/* A std::vector of sizes or of addresses. */
struct words {
    const uint64_t *begin, *end, *capacity;
};

struct grow_call {
    void *(*next)(void *pool, size_t size, bool persistent, bool recycles, uint32_t stream);
    void *pool, *result;
    size_t size;
    bool persistent, recycles;
    uint32_t stream;
};

static _Thread_local struct {
    uint64_t size;  /* of this thread's latest tensor */
    uint8_t device; /* of that, or of the pool that could not grow */
    bool could_not_grow;
} latest;

static bool has_every_method(const void *caller)
{
    static _Atomic int answer;
    size_t found = 0;

    if (!answer) {
        while (found < METHODS && hook_bind(&methods[found], NULL, caller))
            found++;
        answer = found == METHODS ? 1 : -1;
    }
    return answer > 0;
}

/* A pool that grows may search too, and the outer call tells of that tensor. */
static bool is_watching(const void *caller)
{
    return process_setup.settings.tensors && !call_pool && has_every_method(caller);
}

static size_t used_by(const void *pool, const void *caller)
{
    return ((size_t(*)(const void *))hook_bind(&methods[USED], NULL, caller))(pool);
}

static uint32_t take_stack(void)
{
    static _Atomic bool has_noted;
    uint32_t stack = pool_take_stack();

    if (!has_noted && stack && !label_has_python(&session.catalog, stack)) {
        int saved = errno;

        has_noted = true;
        note(NOTE_ONLY, "MindSpore made tensors on threads of its own, which have no Python lines; "
                        "mindspore.runtime.launch_blocking() keeps operators on the caller's");
        errno = saved;
    }
    return stack;
}

static void add_tensor(int device, uint64_t address, uint64_t size)
{
    if (device == NO_DEVICE || !size)
        return;
    latest.size = size;
    latest.device = (uint8_t)device;
    pool_add_tensor(&(struct pool_tensor){.address = address,
                                          .size = size,
                                          .device = device,
                                          .stack = take_stack(),
                                          .scope = scopes_current()});
}

/* A pool that maps its memory lets go of its mutex while it waits, and others move the total. */
static uint64_t size_taken(size_t asked, size_t added)
{
    return added - asked < SMALLEST_PIECE ? added : asked;
}

EXPORT void *export_mindspore_find(void *pool, size_t size, bool persistent, uint32_t stream)
{
    __typeof__(export_mindspore_find) *next = NEXT(FIND, export_mindspore_find);
    bool is_last_try = latest.could_not_grow;
    size_t before;
    void *address;

    if (!is_watching(CALLER))
        return next(pool, size, persistent, stream);
    latest.could_not_grow = false;
    before = used_by(pool, CALLER);
    address = next(pool, size, persistent, stream);
    if (address)
        add_tensor(pool_device_settle((uintptr_t)pool, NO_DEVICE), (uintptr_t)address,
                   size_taken(size, used_by(pool, CALLER) - before));
    else if (is_last_try)
        pool_gave_up(
            &(struct pool_tensor){.size = size, .device = latest.device, .stack = take_stack()}, 0,
            true);
    return address;
}
__asm__(".symver export_mindspore_find," FIND_SYMBOL "@MEMTRACK_UNVERSIONED");

static void grow(void *context)
{
    struct grow_call *call = context;

    call->result =
        call->next(call->pool, call->size, call->persistent, call->recycles, call->stream);
}

EXPORT void *export_mindspore_grow(void *pool, size_t size, bool persistent, bool recycles,
                                   uint32_t stream)
{
    struct grow_call call = {
        NEXT(GROW, export_mindspore_grow), pool, NULL, size, persistent, recycles, stream};
    size_t before;
    int device;

    if (!is_watching(CALLER) || pool_is_unseen((uintptr_t)pool))
        return call.next(pool, size, persistent, recycles, stream);
    before = used_by(pool, CALLER);
    device = pool_guard(size, 0, grow, &call);
    if (call.result) {
        add_tensor(pool_device_settle((uintptr_t)pool, device), (uintptr_t)call.result,
                   size_taken(size, used_by(pool, CALLER) - before));
    } else if (device != NO_DEVICE || (device = pool_device((uintptr_t)pool)) != NO_DEVICE) {
        latest.device = (uint8_t)device;
        latest.could_not_grow = true;
    }
    return call.result;
}
__asm__(".symver export_mindspore_grow," GROW_SYMBOL "@MEMTRACK_UNVERSIONED");

EXPORT void export_mindspore_free(void *pool, void *const *address)
{
    int device = pool_device((uintptr_t)pool);

    if (device != NO_DEVICE)
        pool_free_tensor(device, (uintptr_t)*address);
    NEXT(FREE, export_mindspore_free)(pool, address);
}
__asm__(".symver export_mindspore_free," FREE_SYMBOL "@MEMTRACK_UNVERSIONED");

/* Takes back a part of what has just been freed. */
EXPORT void export_mindspore_keep(void *pool, void *const *address, size_t size)
{
    NEXT(KEEP, export_mindspore_keep)(pool, address, size);
    add_tensor(pool_device((uintptr_t)pool), (uintptr_t)*address, size);
}
__asm__(".symver export_mindspore_keep," KEEP_SYMBOL "@MEMTRACK_UNVERSIONED");

typedef struct words row_function(void *pool, const struct words *sizes, uint32_t stream);

/* Tensors in a row are taken as one, and then freed one by one. The last gets what is over. */
static struct words take_row(row_function *next, void *pool, const struct words *sizes,
                             uint32_t stream)
{
    struct words row;
    uint64_t end;

    latest.size = 0;
    row = next(pool, sizes, stream);
    if (!latest.size || row.begin == row.end)
        return row;
    end = *row.begin + latest.size;
    pool_free_tensor(latest.device, *row.begin);
    for (const uint64_t *at = row.begin; at < row.end; at++)
        add_tensor(latest.device, *at, (at + 1 < row.end ? at[1] : end) - *at);
    return row;
}

EXPORT struct words export_mindspore_row(void *pool, const struct words *sizes, uint32_t stream)
{
    return take_row(NEXT(ROW, export_mindspore_row), pool, sizes, stream);
}
__asm__(".symver export_mindspore_row," ROW_SYMBOL "@MEMTRACK_UNVERSIONED");

EXPORT struct words export_mindspore_row_thunk(void *base, const struct words *sizes,
                                               uint32_t stream)
{
    return take_row(NEXT(ROW_THUNK, export_mindspore_row_thunk), base, sizes, stream);
}
__asm__(".symver export_mindspore_row_thunk," ROW_THUNK_SYMBOL "@MEMTRACK_UNVERSIONED");
