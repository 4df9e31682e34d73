#include "tracker/ledger/blocks/tensors.h"

#include "tracker/base/inlining.h"
#include "tracker/ledger/blocks/pauses.h"
#include "tracker/ledger/blocks/peak_contents.h"
#include "tracker/ledger/blocks/peak_tensors.h"
#include "tracker/ledger/blocks/segments.h"
#include "tracker/ledger/cache/cache_pools.h"
#include "tracker/ledger/store/store.h"
#include "tracker/ledger/totals/account_move.h"
#include "tracker/ledger/totals/accounts.h"
#include "tracker/ledger/totals/sleeps.h"
#include "tracker/ledger/training/high_points.h"
#include "tracker/ledger/training/lifetimes.h"

void (*tensor_gone_hook)(const struct block *tensor, uint8_t role);

void tensors_note_born(struct ledger *ledger, const struct block *tensor, uint16_t flags)
{
    if (!tensor->marks)
        return;
    lifetimes_begin(ledger, tensor, flags);
    high_points_note_birth(ledger, tensor);
}

void tensors_note_gone(struct ledger *ledger, const struct block *tensor)
{
    uint8_t role = lifetimes_end(ledger, tensor);

    peak_tensors_keep(ledger, tensor, role);
    if (tensor->marks)
        high_points_note_death(ledger, tensor, role);
    if (tensor_gone_hook)
        tensor_gone_hook(tensor, role);
    if (tensor->marks & MARK_IN_GRAPH)
        graphs_note_death(ledger, tensor);
}

void tensors_end(struct ledger *ledger, uint32_t id)
{
    const struct block *tensor = block_at(ledger, id);
    struct device *device = ledger->devices[tensor->device];

    if (device->sleeps.is_deeper)
        sleeps_settle(ledger, tensor->device);
    device_settle(ledger, device);
    tensors_note_gone(ledger, tensor);
    if (!(tensor->state & BLOCK_PAUSED))
        account_move(ledger, tensor->account, 0, -(int64_t)tensor->size, -1);
    if (tensor->state & BLOCK_FRAMEWORK) {
        device->framework_bytes -= tensor->size;
        cache_pools_end_tensor(&device->cache.pools, id, tensor->size);
    }
    if (tensor->link)
        block_at(ledger, tensor->link)->tensors--;
    else
        pauses_remove(ledger, tensor);
    store_discard(ledger, id);
}

RARE void tensors_free_inside(struct ledger *ledger, uint32_t segment)
{
    for (uint32_t id = 1; block_at(ledger, segment)->tensors && id < ledger->blocks.count; id++) {
        if (block_at(ledger, id)->state & BLOCK_INNER && block_at(ledger, id)->link == segment)
            tensors_end(ledger, id);
    }
}

void tensors_add(struct ledger *ledger, const struct event *event, uint32_t range, uint16_t space)
{
    const struct block *memory =
        memory_behind(ledger, range) ? block_at(ledger, memory_behind(ledger, range)) : NULL;
    struct account_key key = {.stack = event->stack,
                              .scope = event->scope,
                              .device = memory ? memory->device : event->device,
                              .kind = KIND_DEVICE,
                              .class = ACCOUNT_INNER_TENSORS,
                              .holder = segments_holder(ledger, range)};
    bool is_frameworks = event->flags & FLAG_FRAMEWORK;
    uint16_t sort = is_frameworks                 ? BLOCK_FRAMEWORK
                    : event->flags & FLAG_OF_POOL ? BLOCK_OF_POOL
                                                  : BLOCK_RANGE;
    uint16_t state = BLOCK_LIVE | BLOCK_INNER | sort;
    uint32_t account = account_open(ledger, key);
    struct block *tensor = account ? store_add(ledger, event, state, space) : NULL;

    if (!tensor)
        return;
    tensor->account = account;
    tensor->device = key.device;
    if (ledger->devices[key.device]->sleeps.is_deeper)
        sleeps_settle(ledger, key.device);
    /* A tensor goes with a plain block, but outlives an unmap. */
    if (range && range == memory_behind(ledger, range)) {
        tensor->link = range;
        block_at(ledger, range)->tensors++;
    }
    tensors_note_born(ledger, tensor, event->flags);
    peak_contents_guard(ledger, key.device, event->size);
    segments_make_under(ledger, range, tensor);
    if (tensor->link || !pauses_add(ledger, tensor, range))
        account_move(ledger, account, 0, (int64_t)event->size, 1);
    if (is_frameworks) {
        ledger->devices[key.device]->framework_bytes += event->size;
        ledger->devices[key.device]->has_tensors = true;
        cache_pools_add_tensor(ledger, tensor, memory_behind(ledger, range));
    }
}
