#include "tracker/ledger/blocks/pauses.h"

#include "tracker/base/sort.h"
#include "tracker/ledger/blocks/peak_tensors.h"
#include "tracker/ledger/blocks/segments.h"
#include "tracker/ledger/store/store.h"
#include "tracker/ledger/totals/account_move.h"
#include "tracker/ledger/totals/accounts.h"
#include "tracker/ledger/totals/sleeps.h"
#include "tracker/ledger/training/roles.h"

enum {
    MOST_VACATED = 1 << 16
};

static uint32_t mapping_at(struct ledger *ledger, uint64_t address)
{
    uint32_t id = store_find_range(ledger, SPACE_POINTERS, address);

    return id && block_at(ledger, id)->state & BLOCK_MAPPING ? id : 0;
}

/* Adds `change` to the count of each mapping under a tensor. False if there is a hole. */
static bool count_in_mappings(struct ledger *ledger, const struct block *tensor, int change)
{
    for (uint64_t done = 0; done < tensor->size;) {
        uint32_t id = mapping_at(ledger, tensor->address + done);
        struct block *mapping = block_at(ledger, id);

        if (!id)
            return false;
        if (change > 0 || mapping->tensors)
            mapping->tensors += (uint32_t)change;
        done = mapping->address + mapping->size - tensor->address;
    }
    return true;
}

bool pauses_add(struct ledger *ledger, struct block *tensor, uint32_t range)
{
    struct device *device = ledger->devices[tensor->device];

    device->sleeps.spans_are_whole = false;
    if (range && count_in_mappings(ledger, tensor, 1))
        return false;
    /* Until a segment has been unmapped, this is memory that was never seen. */
    if (!tensor->size || !device->sleeps.vacated.count)
        return false;
    count_in_mappings(ledger, tensor, -1);
    device_settle(ledger, device);
    tensor->state |= BLOCK_PAUSED;
    sleeps_add_paused(ledger, device, tensor->size);
    return true;
}

void pauses_remove(struct ledger *ledger, const struct block *tensor)
{
    if (tensor->state & BLOCK_PAUSED)
        sleeps_take_paused(ledger, ledger->devices[tensor->device], tensor->size);
    else
        count_in_mappings(ledger, tensor, -1);
}

/* A pause is no free and a wake no allocation, so `account_move` is not told of the block. */
static void move_tensor(struct ledger *ledger, const struct block *tensor, int sign)
{
    account_move(ledger, tensor->account, 0, sign * (int64_t)tensor->size, 0);
    ledger->accounts.items[tensor->account].now.blocks += (uint64_t)sign;
}

static void pause_tensor(struct ledger *ledger, struct block *tensor)
{
    struct device *device = ledger->devices[tensor->device];

    if (tensor->state & BLOCK_PAUSED)
        return;
    device_settle(ledger, device);
    peak_tensors_keep(ledger, tensor, roles_of_live(ledger, tensor));
    count_in_mappings(ledger, tensor, -1);
    move_tensor(ledger, tensor, -1);
    tensor->state |= BLOCK_PAUSED;
    sleeps_add_paused(ledger, device, tensor->size);
}

static void wake_tensor(struct ledger *ledger, struct block *tensor)
{
    struct device *device = ledger->devices[tensor->device];
    struct sleeps_books *books = &device->sleeps;
    size_t id = (size_t)(tensor - ledger->blocks.items);
    uint32_t first = mapping_at(ledger, tensor->address), account;
    struct account_key key = ledger->accounts.items[tensor->account].key;

    if (!(tensor->state & BLOCK_PAUSED) || !count_in_mappings(ledger, tensor, 0))
        return;
    if (!vector_reserve(&books->woken, id + 1)) {
        ledger->out_of_memory = true;
        return;
    }
    books->woken.count = id < books->woken.count ? books->woken.count : id + 1;
    books->woken.items[id] = ledger->events;
    sleeps_settle(ledger, tensor->device);
    segments_make_under(ledger, first, tensor);
    /* The new memory may be another owner's. */
    key.holder = segments_holder(ledger, first);
    if ((account = account_open(ledger, key)))
        tensor->account = account;
    count_in_mappings(ledger, tensor, 1);
    tensor->state &= (uint16_t)~BLOCK_PAUSED;
    books->is_deepening = false;
    sleeps_take_paused(ledger, device, tensor->size);
    move_tensor(ledger, tensor, 1);
}

static int by_address(const void *first, const void *second)
{
    const struct tensor_span *a = first, *b = second;

    return ORDER(a->address, b->address);
}

/* A job makes few tensors between the calls of one sleep or wake, so one sorting serves them all.
 */
static void list_spans(struct ledger *ledger, uint8_t device)
{
    struct sleeps_books *books = &ledger->devices[device]->sleeps;

    books->spans.count = 0;
    for (uint32_t id = 1; id < ledger->blocks.count; id++) {
        const struct block *block = block_at(ledger, id);

        if (block->state & BLOCK_INNER && !block->link && block->device == device && block->size)
            ledger->out_of_memory |= !vector_push(
                &books->spans, (struct tensor_span){block->address, block->address + block->size,
                                                    block->born, id});
    }
    vector_sort(&books->spans, by_address);
    books->spans_are_whole = true;
}

static void visit_tensors(struct ledger *ledger, const struct block *mapping, uint8_t device,
                          void (*visit)(struct ledger *, struct block *))
{
    struct sleeps_books *books = &ledger->devices[device]->sleeps;
    size_t low = 0, high;

    if (!books->spans_are_whole)
        list_spans(ledger, device);
    for (high = books->spans.count; low < high;) {
        size_t middle = (low + high) / 2;

        if (books->spans.items[middle].end <= mapping->address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < books->spans.count; low++) {
        const struct tensor_span *span = &books->spans.items[low];
        struct block *tensor = block_at(ledger, span->id);

        if (span->address >= mapping->address + mapping->size)
            break;
        if (tensor->state & BLOCK_INNER && tensor->born == span->born)
            visit(ledger, tensor);
    }
}

/* An entry of `vacated`: the first sleep that the segment can be a part of, and its sort. */
static uint32_t vacancy(const struct sleeps_books *books, const struct block *handle)
{
    uint64_t sleep = books->list.count + !books->paused;

    return (uint32_t)sleep << 1 | !!(handle->state & BLOCK_FRAMEWORK);
}

void pauses_visit_tensors(struct ledger *ledger, uint32_t id,
                          void (*visit)(struct ledger *, struct block *))
{
    const struct block *mapping = block_at(ledger, id);

    if (mapping->link && mapping->tensors)
        visit_tensors(ledger, mapping, block_at(ledger, mapping->link)->device, visit);
}

void pauses_before_unmap(struct ledger *ledger, uint32_t id)
{
    const struct block *mapping = block_at(ledger, id), *handle = block_at(ledger, mapping->link);
    struct sleeps_books *books;

    if (!mapping->link || !(handle->state & BLOCK_SEGMENT))
        return;
    books = &ledger->devices[handle->device]->sleeps;
    pauses_visit_tensors(ledger, id, pause_tensor);
    if (books->vacated.count >= MOST_VACATED)
        table_free(&books->vacated);
    ledger->out_of_memory |=
        !table_put(&books->vacated, mapping->address, ledger->accounts.items[handle->account].owner,
                   vacancy(books, handle));
}

void pauses_after_map(struct ledger *ledger, uint32_t id)
{
    const struct block *mapping = block_at(ledger, id);
    struct block *handle = block_at(ledger, mapping->link);
    struct sleeps_books *books = &ledger->devices[handle->device]->sleeps;
    uint32_t owner = ledger->accounts.items[handle->account].owner;
    uint32_t entry = table_get(&books->vacated, mapping->address, owner);

    if (entry)
        table_remove(&books->vacated, mapping->address, owner);
    /* A segment that slept is one again, even with no tensor to show it. */
    if (entry && entry >> 1 <= books->list.count)
        segments_make(ledger, handle, entry & 1 ? BLOCK_FRAMEWORK : 0);
    if (books->paused)
        visit_tensors(ledger, mapping, handle->device, wake_tensor);
}
