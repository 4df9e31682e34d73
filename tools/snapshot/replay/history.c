#include "tools/snapshot/replay/history.h"

#include "tools/snapshot/replay/segments.h"
#include "tools/snapshot/replay/tensors.h"

/* More than a segment and the driver's rounding add to a request. */
#define AMPLE_ROOM (UINT64_C(64) << 20)

static void advance(struct device_replay *device)
{
    device->entry = next_entry(device, &device->rest);
    device->number++;
}

void history_start(struct device_replay *device)
{
    device_emit(device, (struct event){
                            .type = EVENT_DEVICE,
                            .index = device->id - 1,
                            .flags = FLAG_FRAMEWORK,
                            .backend = catalog_add_name(&device->replay->output.catalog, "cuda")});
    segments_start(device);
    tensors_start(device);
    device->rest = device->history;
    advance(device);
}

/* As the driver refused it. With room to spare the allocator met a limit of its own, and never
 * asked. */
static void emit_refusal(struct device_replay *device, const struct entry *request)
{
    struct replay *replay = device->replay;
    bool is_final = request->action == ACTION_OOM;
    uint64_t size = is_final ? request->address : request->size,
             room = is_final ? request->size : 0;

    if (room > size + AMPLE_ROOM)
        return;
    device_emit(
        device,
        (struct event){
            .type = EVENT_FAILED,
            .size = size,
            .total = room ? room - 1 : 0,
            .stack = stacks_id(&replay->stacks, contents_origin(replay->contents, request)->stack),
            .flags = FLAGS_OF_SEGMENT | FLAG_OUT_OF_MEMORY | (room ? FLAG_ROOM : 0)});
}

/* The allocator empties its cache when it is refused, and then asks again from the same stack. */
static void explain_release(struct device_replay *device)
{
    const struct contents *contents = device->replay->contents;
    uint32_t stack = contents_origin(contents, device->entry)->stack;
    struct cursor rest = device->rest;
    const struct entry *next;

    while ((next = next_entry(device, &rest)) && action_releases(next->action))
        continue;
    if (next && (next->action == ACTION_OOM || (action_is_of_segment(next->action) && stack &&
                                                stack == contents_origin(contents, next)->stack)))
        emit_refusal(device, next);
}

static void give_up(struct device_replay *device, const struct entry *entry)
{
    const struct origin *origin = contents_origin(device->replay->contents, entry);

    emit_refusal(device, entry);
    segments_place_request(device, origin, entry->address);
    device_emit(device, (struct event){.type = EVENT_GAVE_UP,
                                       .size = entry->address,
                                       .stack = stacks_id(&device->replay->stacks, origin->stack)});
}

void history_step(struct device_replay *device)
{
    enum action action = device->entry->action;

    if (action_releases(action) && !device->is_releasing)
        explain_release(device);
    device->is_releasing = action_releases(action);
    if (action == ACTION_ALLOC)
        tensors_allocate(device);
    else if (action <= ACTION_FREE)
        tensors_free(device);
    else if (action_is_of_segment(action))
        segments_apply(device, device->entry);
    else if (action == ACTION_OOM)
        give_up(device, device->entry);
    advance(device);
}

void history_finish(struct device_replay *device)
{
    tensors_drop_unlisted(device);
    segments_finish(device);
    tensors_add_listed(device);
}

void history_discard(struct device_replay *device)
{
    free(device->segments.items);
    free(device->pieces.items);
    free(device->older.items);
    free(device->final.items);
    table_free(&device->tensors);
    table_free(&device->large_starts);
}
