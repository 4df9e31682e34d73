/* Tensors inside PyTorch's caching allocator. It tells libc10's profiler of each tensor, whether or
 * not one is running, and does so across a library boundary. It holds its own mutex then, and
 * usually not the GIL. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "shim/calls/allocator_hook.h"
#include "shim/core/devices.h"
#include "shim/core/export.h"
#include "shim/core/scopes.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/frameworks/pytorch/descriptor.h"
#include "shim/frameworks/pytorch/phases.h"
#include "shim/frameworks/pytorch/requests.h"
#include "shim/holders/at_failure.h"
#include "shim/loader/objects/modules.h"
#include "shim/stacks/python.h"
#include "shim/stacks/stacks.h"
#include "shim/vendors/cuda/cuda.h"
#include "shim/vendors/hip/capture.h"
#include "shim/vendors/vendors.h"

/* c10::reportMemoryUsageToProfiler(void *, int64_t, size_t, size_t, c10::Device) */
#define REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
/* c10::reportOutOfMemoryToProfiler(int64_t, size_t, size_t, c10::Device), once for each error */
#define REPORT_FAILURE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

enum {
    DEVICE_TYPE_CUDA = 1,
    LARGEST_SMALL_REQUEST = 1 << 20
};

struct c10_device {
    int8_t type, index;
};

struct c10_stream {
    struct c10_device device;
    int64_t id;
};

/* The ROCm build also calls its devices CUDA. */
static const struct build {
    const char *backend;
    /* c10::cuda::getCurrentCUDAStream(DeviceIndex), CUDAStream::stream(), and the runtime's call */
    struct hook current_stream, stream_handle, capture_info;
} cuda_build = {"cuda",
                {.symbol = "_ZN3c104cuda20getCurrentCUDAStreamEa"},
                {.symbol = "_ZNK3c104cuda10CUDAStream6streamEv"},
                {.symbol = "cudaStreamGetCaptureInfo"}},
  rocm_build = {"hip",
                {.symbol = "_ZN3c103hip19getCurrentHIPStreamEa"},
                {.symbol = "_ZNK3c103hip9HIPStream6streamEv"},
                {.symbol = "hipStreamGetCaptureInfo"}};

static void *find_build(const struct module_list *list, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < list->count; i++) {
        if (!strncmp(list->items[i].name, "libc10_hip", strlen("libc10_hip")))
            return (void *)&rocm_build;
    }
    return (void *)&cuda_build;
}

/* For when the allocator has been called, and so is loaded. A process has one PyTorch. */
static const struct build *build(void)
{
    static const struct build *_Atomic known;

    if (!known) {
        int saved = errno;

        known = modules_visit(find_build, NULL);
        errno = saved;
    }
    return known ? known : &cuda_build;
}

/* Some ROCm builds keep CUDA's names. */
#define BIND_C10(member, caller) \
    (hook_bind(&build()->member, NULL, caller) ?: hook_bind(&cuda_build.member, NULL, caller))

/* The allocator has taken a segment on this thread, and not yet reported the tensor in it. */
static _Thread_local bool has_new_segment;

typedef void report_usage_function(void *address, int64_t change, size_t allocated, size_t reserved,
                                   struct c10_device device);

/* Read late, since scripts set it themselves. */
static bool caching_is_off(void)
{
    static _Atomic int answer;

    if (!answer) {
        const char *value = getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");

        if (!value && build() == &rocm_build)
            value = getenv("PYTORCH_NO_HIP_MEMORY_CACHING");
        answer = value && !strcmp(value, "1") ? 1 : -1;
    }
    return answer > 0;
}

static void mark_request(struct event *event)
{
    if (!process_setup.settings.tensors)
        return;
    event->flags |= event->kind == KIND_POOL || caching_is_off() ? FLAG_TENSOR : FLAG_FRAMEWORK;
    if (event->flags & FLAG_TENSOR)
        phases_mark_birth(event);
    else if (event->type == EVENT_ALLOC)
        has_new_segment = true;
}

/* Of a stream that is being captured; 0 if the runtime will not say. Before CUDA 13 this name has
 * only the first three parameters, and the others are ignored. */
static uint32_t capture_of(CUstream stream, const void *caller)
{
    int (*get)(CUstream, int *, unsigned long long *, void *, void *, void *, void *) =
        hook_bind(&build()->capture_info, NULL, caller);
    unsigned long long id = 0;
    int status;

    return get && !get(stream, &status, &id, NULL, NULL, NULL, NULL) ? (uint32_t)id : 0;
}

/* The allocator has just asked for the current stream itself, so this only reads a variable. */
static void publish_place(int device, int index, uint64_t address, uint64_t size,
                          const void *caller)
{
    struct c10_stream (*current)(int8_t) = BIND_C10(current_stream, caller);
    CUstream (*handle_of)(const struct c10_stream *) = BIND_C10(stream_handle, caller);
    struct event event = {.type = EVENT_PLACE,
                          .device = (uint8_t)device,
                          .address = address,
                          .size = size,
                          .settings = requests_settings(),
                          .place_bits = size <= LARGEST_SMALL_REQUEST ? PLACE_SMALL : 0};

    has_new_segment = false;
    if (current && handle_of) {
        struct c10_stream stream = current((int8_t)index);
        CUstream handle = handle_of(&stream);

        event.stream = (uintptr_t)handle;
        event.place_bits |= PLACE_KNOWN;
        if (handle &&
            (build() == &rocm_build ? hip_is_captured(caller, handle) : cuda_is_captured(handle))) {
            event.place_bits |= PLACE_CAPTURED;
            event.capture = capture_of(handle, caller);
        }
    }
    session_publish(&event);
}

static void record(void *address, int64_t change, size_t allocated, int index, const void *caller)
{
    int device = devices_find_literal(build()->backend, index), saved = errno;
    struct event event = {
        .type = change > 0 ? EVENT_TENSOR : EVENT_TENSOR_FREE,
        .device = (uint8_t)device,
        .space = SPACE_FRAMEWORK_TENSORS,
        .address = (uintptr_t)address,
        .total = allocated,
        .flags = FLAG_FRAMEWORK | FLAG_TOTAL,
    };

    /* A forked child drops tensors that it never made. */
    if (device == NO_DEVICE)
        return;
    if (change > 0) {
        event.size = (uint64_t)change;
        event.padding = requests_take_padding(event.size);
        event.stack = stacks_take(OWNER_IS_CALLER);
        event.scope = scopes_current();
        oom_note_granted(&event);
        phases_mark_birth(&event);
    } else {
        event.marks = phases_mark_death();
    }
    if (change < 0 && process_setup.settings.kernels)
        event.stack = stacks_take(OWNER_IS_CALLER);
    if (change < 0 && python_is_collecting(&event.collection))
        event.flags |= FLAG_COLLECTED;
    session_publish(&event);
    if (change > 0 && has_new_segment) {
        publish_place(device, index, event.address, event.size, caller);
        /* Growth must be found while its holder is still there. */
        ring_wake(&session.reporter.ring);
    }
    errno = saved;
}

EXPORT void export_report_usage(void *address, int64_t change, size_t allocated, size_t reserved,
                                struct c10_device device)
{
    static const struct hook hook = {.symbol = REPORT_USAGE};
    report_usage_function *next =
        (report_usage_function *)hook_bind(&hook, NULL, __builtin_return_address(0));

    if (device.type == DEVICE_TYPE_CUDA && change && process_setup.settings.tensors)
        record(address, change, allocated, device.index, __builtin_return_address(0));
    if (next)
        next(address, change, allocated, reserved, device);
}
__asm__(".symver export_report_usage," REPORT_USAGE "@MEMTRACK_UNVERSIONED");

/* Tensors come through these two libraries. Others call the allocator for a workspace, and may
 * catch its error and ask for less, as the search for a cuDNN plan does. */
static bool is_for_a_tensor(uint32_t id)
{
    const struct stack *stack = catalog_stack(&session.catalog, id);

    for (uint32_t i = stack->vendor_frames; i < stack->count; i++) {
        uint32_t binary = catalog_frame(&session.catalog, stack->frames[i]).binary;
        const char *path =
            catalog_name(&session.catalog, catalog_binary(&session.catalog, binary).path);

        if (binary != stack->caller)
            return !path || strstr(path, "libtorch_cpu") || strstr(path, "libc10.so");
    }
    return true;
}

static const struct allocator_hook allocator = {&pytorch, mark_request, is_for_a_tensor,
                                                phases_mark_death};
REGISTER(allocator_hooks, allocator);

static void record_failure(int64_t size, int index, const void *caller)
{
    int device = devices_find_literal(build()->backend, index), saved = errno;
    struct event event = {.type = EVENT_GAVE_UP, .device = (uint8_t)device, .size = (uint64_t)size};
    bool is_final;

    if (device == NO_DEVICE)
        return;
    requests_take_padding(0);
    publish_place(device, index, 0, event.size, caller);
    event.stack = stacks_take(OWNER_IS_CALLER);
    is_final = is_for_a_tensor(event.stack);
    oom_publish(&event, is_final);
    if (is_final)
        holders_search_and_alert();
    errno = saved;
}

EXPORT void export_report_failure(int64_t size, size_t allocated, size_t reserved,
                                  struct c10_device device)
{
    static const struct hook hook = {.symbol = REPORT_FAILURE};
    __typeof__(export_report_failure) *next = hook_bind(&hook, NULL, __builtin_return_address(0));

    if (device.type == DEVICE_TYPE_CUDA && process_setup.settings.tensors)
        record_failure(size, device.index, __builtin_return_address(0));
    if (next)
        next(size, allocated, reserved, device);
}
__asm__(".symver export_report_failure," REPORT_FAILURE "@MEMTRACK_UNVERSIONED");
