#include "shim/calls/pool_hook.h"

#include "shim/core/setup.h"
#include "shim/stacks/python.h"
#include "shim/stacks/stacks.h"

uint32_t pool_take_stack(void)
{
    int saved = errno;
    uint32_t stack = stacks_take(OWNER_IS_CALLER);

    errno = saved;
    return stack;
}

static struct event event_of(enum event_type type, int device, uint64_t address)
{
    return (struct event){.type = type,
                          .device = (uint8_t)device,
                          .space = (uint16_t)(SPACE_OF_POOL_TENSORS + device),
                          .address = address};
}

void pool_add_tensor(const struct pool_tensor *tensor)
{
    struct event event = event_of(EVENT_TENSOR, tensor->device, tensor->address);
    int saved = errno;

    event.size = tensor->size;
    event.block_space = call_space_of(tensor->device);
    event.stack = tensor->stack;
    event.scope = tensor->scope;
    event.marks = tensor->marks;
    event.flags = FLAG_OF_POOL;
    oom_note_granted(&event);
    session_publish(&event);
    errno = saved;
}

void pool_free_tensor(int device, uint64_t address)
{
    struct event event = event_of(EVENT_TENSOR_FREE, device, address);
    int saved = errno;

    event.flags = FLAG_OF_POOL;
    if (process_setup.settings.kernels)
        event.stack = stacks_take(OWNER_IS_CALLER);
    if (python_is_collecting(&event.collection))
        event.flags |= FLAG_COLLECTED;
    session_publish(&event);
    errno = saved;
}

void pool_gave_up(const struct pool_tensor *request, uint64_t limit, bool is_final)
{
    int saved = errno;

    oom_publish(
        &(struct event){.type = EVENT_GAVE_UP,
                        .device = (uint8_t)request->device,
                        .size = request->size,
                        .limit = limit,
                        .stack = request->stack,
                        .cap_in_mebibytes = (uint32_t)(limit_of_device(request->device) >> 20),
                        .marks = request->marks,
                        .flags = FLAG_OF_POOL},
        is_final);
    errno = saved;
}
