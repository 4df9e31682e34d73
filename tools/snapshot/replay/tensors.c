#include "tools/snapshot/replay/tensors.h"

#include "tools/snapshot/replay/segments.h"
#include "tracker/base/memory.h"
#include "tracker/base/sort.h"

/* In the table of tensors, above the index of the stack that made it. */
enum state {
    IS_THERE = 1 << INDEX_BITS,
    IS_PENDING = IS_THERE << 1,
    IS_FINAL = IS_THERE << 2 /* it is the very block that the final state has */
};

enum {
    MEBIBYTE_BITS = 20
};

static bool has_action(const struct device_replay *device, enum action action)
{
    return device->replay->actions >> action & 1;
}

/* A history may be recorded without one of the two steps. */
static bool ends_block(const struct device_replay *device, enum action action)
{
    return action != ACTION_FREE_REQUESTED || !has_action(device, ACTION_FREE_COMPLETED);
}

static uint64_t start_in(const struct device_replay *device, uint64_t mebibyte)
{
    uint32_t offset = table_get(&device->large_starts, mebibyte, 0);

    return offset ? (mebibyte << MEBIBYTE_BITS) + offset - 1 : 0;
}

static void note_start(struct device_replay *device, uint64_t address, uint64_t size)
{
    if (size > LARGEST_SMALL_BLOCK)
        allowance_put(device->allowance, &device->large_starts, address >> MEBIBYTE_BITS,
                      (uint32_t)(address % (1 << MEBIBYTE_BITS)) + 1);
}

/* An entry has only the size that was asked for. The allocator rounds that, and adds the rest of
 * the free block if it is not worth splitting off. Such a rest is at most 1 MiB, and a large block
 * is longer, so only two places need looking at. */
static uint64_t block_size(const struct device_replay *device, uint64_t address, uint64_t request)
{
    struct allocator_settings *settings = &device->replay->settings;
    uint64_t size = allocator_round(settings, request), end, next;

    if (device->replay->is_literal)
        return request;
    if (size <= LARGEST_SMALL_BLOCK ||
        (next = segments_end_at(device, address)) <= (end = address + size))
        return size;
    for (uint64_t i = 0; i < 2; i++) {
        uint64_t start = start_in(device, (end >> MEBIBYTE_BITS) + i);

        next = start >= end && start < next ? start : next;
    }
    return allocator_splits(settings, next - address, size) ? size : next - address;
}

static void emit_tensor(struct device_replay *device, const struct tensor *tensor, bool is_final)
{
    struct stacks *stacks = &device->replay->stacks;
    uint64_t padding = tensor->size - tensor->requested;
    struct event event = {.type = EVENT_TENSOR,
                          .space = SPACE_TENSORS,
                          .address = tensor->address,
                          .size = tensor->size,
                          .padding =
                              tensor->requested && padding < UINT32_MAX ? (uint32_t)padding + 1 : 0,
                          .flags = FLAG_FRAMEWORK | (tensor->born ? 0 : FLAG_ADOPTED)};

    allowance_put(device->allowance, &device->tensors, tensor->address,
                  IS_THERE | (tensor->is_pending ? IS_PENDING : 0) | (is_final ? IS_FINAL : 0) |
                      tensor->stack);
    note_start(device, tensor->address, tensor->size);
    if (tensor->is_pending)
        return;
    (tensor->born ? stacks_mark_birth : stacks_mark_older)(stacks, tensor->stack, &event);
    device_emit_at(device, event);
    segments_place(device, tensor->address, tensor->size);
}

static void emit_free(struct device_replay *device, uint64_t address, uint16_t flags, uint8_t marks)
{
    device_emit_at(device, (struct event){.type = EVENT_TENSOR_FREE,
                                          .space = SPACE_TENSORS,
                                          .address = address,
                                          .flags = FLAG_FRAMEWORK | flags,
                                          .marks = marks});
}

/* Finds the blocks that are freed but never allocated, and leaves in the table the number of the
 * entry that made each live one. */
static void follow_history(struct device_replay *device)
{
    struct cursor cursor = device->history;
    uint32_t number = 0;

    for (const struct entry *entry; (entry = next_entry(device, &cursor));) {
        number++;
        if (entry->action == ACTION_ALLOC)
            allowance_put(device->allowance, &device->tensors, entry->address, number);
        if (entry->action == ACTION_ALLOC || entry->action > ACTION_FREE)
            continue;
        if (!table_get(&device->tensors, entry->address, 0)) {
            (void)array_push(
                device->allowance, &device->older,
                (struct tensor){.address = entry->address,
                                .requested = entry->size,
                                .is_pending = entry->action == ACTION_FREE_COMPLETED &&
                                              has_action(device, ACTION_FREE_REQUESTED)});
            allowance_put(device->allowance, &device->tensors, entry->address, UINT32_MAX);
        }
        if (ends_block(device, entry->action))
            table_remove(&device->tensors, entry->address, 0);
    }
}

static int by_birth(const void *first, const void *second)
{
    const struct tensor *a = first, *b = second;

    return a->born != b->born ? ORDER(a->born, b->born) : ORDER(a->address, b->address);
}

/* Of two at one address, the history knows whether it was pending, and so comes last. */
static int by_address(const void *first, const void *second)
{
    const struct tensor *a = first, *b = second;

    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(b->size, a->size);
}

static void find_older(struct device_replay *device)
{
    follow_history(device);
    vector_each (tensor, &device->final) {
        uint32_t number = table_get(&device->tensors, tensor->address, 0);

        if (number && number != UINT32_MAX) {
            tensor->born = number;
            continue;
        }
        (void)array_push(device->allowance, &device->older, *tensor);
        device->next_final++;
    }
    table_free(&device->tensors);
    vector_sort(&device->final, by_birth);
    vector_sort(&device->older, by_address);
}

void tensors_start(struct device_replay *device)
{
    struct tensor *older;

    find_older(device);
    older = device->older.items;
    vector_each (tensor, &device->older)
        note_start(device, tensor->address, tensor->size ? tensor->size : tensor->requested);
    for (size_t i = 0; i < device->older.count; i++) {
        struct tensor tensor = older[i];
        bool is_final = tensor.size;

        while (i + 1 < device->older.count && older[i + 1].address == tensor.address)
            tensor.is_pending = older[++i].is_pending;
        if (!is_final)
            tensor.size = block_size(device, tensor.address, tensor.requested);
        emit_tensor(device, &tensor, is_final);
        device->replay->begins_late = true;
    }
    array_free(device->allowance, &device->older);
}

void tensors_allocate(struct device_replay *device)
{
    const struct entry *entry = device->entry;
    struct tensor tensor = {.address = entry->address,
                            .requested = entry->size,
                            .born = device->number,
                            .stack = contents_origin(device->replay->contents, entry)->stack};

    while (device->next_final < device->final.count &&
           device->final.items[device->next_final].born == tensor.born) {
        const struct tensor *final = &device->final.items[device->next_final++];

        tensor.size = final->size;
        tensor.requested = final->requested ? final->requested : tensor.requested;
        tensor.stack =
            tensor.stack || device->replay->stacks.has_history ? tensor.stack : final->stack;
    }
    if (tensor.size) {
        emit_tensor(device, &tensor, true);
        return;
    }
    tensor.size = block_size(device, tensor.address, tensor.requested);
    emit_tensor(device, &tensor, false);
}

static bool completes_at_once(const struct device_replay *device)
{
    struct cursor rest = device->rest;
    const struct entry *next = next_entry(device, &rest);

    return next && next->action == ACTION_FREE_COMPLETED && next->address == device->entry->address;
}

void tensors_free(struct device_replay *device)
{
    const struct entry *entry = device->entry;
    uint32_t state = table_get(&device->tensors, entry->address, 0), stack;
    bool ends = ends_block(device, entry->action) || completes_at_once(device);

    if (!state)
        return;
    stack = contents_origin(device->replay->contents, entry)->stack;
    emit_free(device, entry->address, ends ? 0 : FLAG_PENDING,
              state & IS_PENDING
                  ? 0
                  : stacks_mark_death(&device->replay->stacks, stack, index_of(state)));
    if (!ends) {
        allowance_put(device->allowance, &device->tensors, entry->address, state | IS_PENDING);
        return;
    }
    table_remove(&device->tensors, entry->address, 0);
    if (start_in(device, entry->address >> MEBIBYTE_BITS) == entry->address)
        table_remove(&device->large_starts, entry->address >> MEBIBYTE_BITS, 0);
}

void tensors_drop_unlisted(struct device_replay *device)
{
    for (size_t i = 0; i < device->tensors.capacity; i++) {
        const struct table_slot *slot = &device->tensors.slots[i];

        if (slot->value && !(slot->value & (IS_FINAL | IS_PENDING))) {
            emit_free(device, slot->key, 0, 0);
            device->replay->ends_early = true;
        }
    }
    vector_each (tensor, &device->final) {
        if (tensor->is_pending && !(table_get(&device->tensors, tensor->address, 0) & IS_PENDING))
            emit_free(device, tensor->address, FLAG_PENDING, 0);
    }
}

void tensors_add_listed(struct device_replay *device)
{
    vector_each (tensor, &device->final) {
        uint32_t state = table_get(&device->tensors, tensor->address, 0);

        if (tensor->is_pending || (state & (IS_FINAL | IS_PENDING)) == IS_FINAL)
            continue;
        tensor->born = 0;
        emit_tensor(device, tensor, true);
        device->replay->ends_early = true;
    }
}
