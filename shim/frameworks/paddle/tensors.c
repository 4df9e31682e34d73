/* Tensors inside Paddle's pools. Whatever the strategy, the outermost allocator is a StatAllocator,
 * which keeps the figure Allocated and tells the profiler of each tensor, whether or not one is
 * running. It holds no lock then. */
#include "shim/calls/pool_devices.h"
#include "shim/calls/pool_guard.h"
#include "shim/calls/pool_hook.h"
#include "shim/core/export.h"
#include "shim/core/scopes.h"
#include "shim/core/setup.h"

/* paddle::memory::allocation::StatAllocator::AllocateImpl(size_t) */
#define ALLOCATE "_ZN6paddle6memory10allocation13StatAllocator12AllocateImplEm"
/* paddle::platform::RecordMemEvent(const void *, const Place &, size_t, TracerMemEventType) */
#define RECORD "_ZN6paddle8platform14RecordMemEventC1EPKvRKN3phi5PlaceEmNS4_18TracerMemEventTypeE"

enum {
    RECORD_ALLOCATE = 0,
    RECORD_FREE = 1,
    PLACE_GPU = 2,
    PLACE_XPU = 4,
    PLACE_PLUGIN = 9
};

struct phi_place {
    uint8_t ordinal, kind;
    size_t plugin;
};

struct request {
    void *(*next)(void *allocator, size_t size);
    void *allocator, *result;
    size_t size;
};

/* This thread's latest call to an allocator, until its tensor is told of. */
static _Thread_local struct {
    const void *allocator;
    uint32_t device_requests; /* before it */
} pending;

/* 0 for the host's memory, pinned or not. */
static uint64_t key_of(const struct phi_place *place)
{
    if (place->kind != PLACE_GPU && place->kind != PLACE_XPU && place->kind != PLACE_PLUGIN)
        return 0;
    return (place->kind == PLACE_PLUGIN ? (uint8_t)place->plugin << 16 : 0) | place->kind << 8 |
           place->ordinal;
}

/* A place's name does not say whose memory it is: a GPU may be AMD's, and a plug-in may draw on
 * another runtime. The request that its first tensor needed does. */
static void add_tensor(uint64_t key, const void *address, size_t size)
{
    bool has_asked = pending.allocator && pending.device_requests != call_device_requests;
    int device = pool_device_settle(key, has_asked ? call_last_device : NO_DEVICE);

    if (device == NO_DEVICE)
        return;
    if (has_asked)
        pool_device_settle((uintptr_t)pending.allocator, device);
    pool_add_tensor(&(struct pool_tensor){.address = (uintptr_t)address,
                                          .size = size,
                                          .device = device,
                                          .stack = pool_take_stack(),
                                          .scope = scopes_current()});
}

static void record(uint64_t key, const void *address, size_t size, int type)
{
    int device;

    if (type == RECORD_ALLOCATE) {
        if (key)
            add_tensor(key, address, size);
        pending.allocator = NULL;
    } else if (type == RECORD_FREE && key && (device = pool_device(key)) != NO_DEVICE) {
        pool_free_tensor(device, (uintptr_t)address);
    }
}

EXPORT void export_paddle_record(void *event, const void *address, const struct phi_place *place,
                                 size_t size, int type)
{
    static const struct hook hook = {.symbol = RECORD};
    __typeof__(export_paddle_record) *next = hook_bind(&hook, NULL, __builtin_return_address(0));

    if (address && size && process_setup.settings.tensors)
        record(key_of(place), address, size, type);
    if (next)
        next(event, address, place, size, type);
}
__asm__(".symver export_paddle_record," RECORD "@MEMTRACK_UNVERSIONED");

static void forward(void *context)
{
    struct request *request = context;

    request->result = request->next(request->allocator, request->size);
}

/* An allocator's blocks are announced as segments only once it has shown a tensor, so that those of
 * a release that does not show them count as in use. */
EXPORT void *export_paddle_allocate(void *allocator, size_t size)
{
    static const struct hook hook = {.symbol = ALLOCATE};
    struct request request = {hook_bind(&hook, NULL, __builtin_return_address(0)), allocator, NULL,
                              size};

    pending.allocator = allocator;
    pending.device_requests = call_device_requests;
    if (pool_device((uintptr_t)allocator) == NO_DEVICE)
        return request.next(allocator, size);
    pool_guard(size, 0, forward, &request);
    return request.result;
}
__asm__(".symver export_paddle_allocate," ALLOCATE "@MEMTRACK_UNVERSIONED");
