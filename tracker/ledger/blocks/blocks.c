#include "tracker/ledger/blocks/blocks.h"

#include "tracker/base/inlining.h"
#include "tracker/events/addresses.h"
#include "tracker/ledger/blocks/pauses.h"
#include "tracker/ledger/blocks/peak_contents.h"
#include "tracker/ledger/blocks/segments.h"
#include "tracker/ledger/blocks/tensors.h"
#include "tracker/ledger/cache/cache_pools.h"
#include "tracker/ledger/misuse/registrations.h"
#include "tracker/ledger/oom/failures.h"
#include "tracker/ledger/store/store.h"
#include "tracker/ledger/totals/account_move.h"
#include "tracker/ledger/totals/accounts.h"
#include "tracker/ledger/totals/driver_pages.h"
#include "tracker/ledger/totals/pools.h"
#include "tracker/ledger/totals/samples.h"
#include "tracker/ledger/totals/sleeps.h"

/* A free is late by the length of one call, so few blocks wait for theirs at once. More than this
 * means that the frees go by a way that we do not see. */
enum {
    MOST_DISPLACED = 4096
};

static bool was_born_before_call(const struct ledger *ledger, const struct block *block,
                                 const struct event *event)
{
    return block->born + event->lag < ledger->events;
}

static uint64_t time_of_last_never_mapped(const struct ledger *ledger, uint8_t device)
{
    uint64_t time = 0;

    vector_each (block, &ledger->blocks) {
        if (block->state & BLOCK_NEVER_MAPPED && block->device == device && block->time > time)
            time = block->time;
    }
    return time;
}

static int64_t allocated_by(const struct block *block)
{
    return block->state & BLOCK_SEGMENT ? 0 : (int64_t)block->size;
}

static void end_if_unused(struct ledger *ledger, uint32_t id)
{
    struct block *block = block_at(ledger, id);
    struct device *device = ledger->devices[block->device];
    bool never_mapped = block->state & BLOCK_NEVER_MAPPED;

    if (block->references || block->mappings)
        return;
    if (block->state & BLOCK_IN_REGISTRATION)
        registrations_drop_block(ledger, id, true);
    if (block->tensors)
        tensors_free_inside(ledger, id);
    if (block->state & BLOCK_FRAMEWORK)
        cache_pools_end_segment(&device->cache.pools, id, block->size);
    if (!(never_mapped && device->handle_refused))
        account_settle(ledger, block->account);
    if (block->state & BLOCK_TENSOR)
        tensors_note_gone(ledger, block);
    account_move(ledger, block->account, -(int64_t)block->size, -allocated_by(block), -1);
    if (block->state & BLOCK_IN_PAGES)
        pages_move(&device->pages, block->address, block->size, -1);
    device->never_mapped -= never_mapped;
    device->never_mapped_bytes -= never_mapped ? block->size : 0;
    if (block->state & BLOCK_IN_POOL)
        pools_give_back(ledger, block->parent, block->size);
    store_discard(ledger, id);
    if (device->sleeps.is_deepening)
        sleeps_note_release(device);
    if (never_mapped && device->never_mapped && block->time == device->never_mapped_time)
        device->never_mapped_time = time_of_last_never_mapped(ledger, block->device);
}

/* The further holds of a range have the next names, and no reference of their own. */
RARE static void end_hold(struct ledger *ledger, uint32_t id)
{
    do {
        struct block hold = *block_at(ledger, id);

        store_discard(ledger, id);
        block_at(ledger, hold.link)->mappings--;
        end_if_unused(ledger, hold.link);
        id = store_find(ledger, hold.space, hold.address + 1, 0);
    } while (id && block_at(ledger, id)->state & BLOCK_HOLD && !block_at(ledger, id)->references);
}

/* The vendor handed out the address again, so the block is gone although its free is not here
 * yet. A copy is kept, to count that free. */
RARE static void displace(struct ledger *ledger, uint32_t id)
{
    struct block *block = block_at(ledger, id);

    if (block->state & BLOCK_HOLD) {
        end_hold(ledger, id);
        return;
    }
    if (block->references && !(block->state & BLOCK_FREE_COUNTED)) {
        if (ledger->displaced.count >= MOST_DISPLACED)
            ledger->displaced.count = 0;
        ledger->out_of_memory |= !vector_push(&ledger->displaced, *block);
    }
    block->references = 0;
    end_if_unused(ledger, id);
}

static void remember_free(struct ledger *ledger, struct freed_block block)
{
    ledger->recent_frees.blocks[ledger->recent_frees.count++ % REMEMBERED_FREES] = block;
    failures_note_free(&ledger->oom, &block);
}

RARE static void count_late_free(struct ledger *ledger, const struct event *event)
{
    struct block *freed = NULL;

    vector_each (block, &ledger->displaced) {
        if (block->address == event->address && block->space == event->space &&
            was_born_before_call(ledger, block, event) && (!freed || block->born > freed->born))
            freed = block;
    }
    if (!freed) {
        remember_free(ledger, (struct freed_block){.address = event->address,
                                                   .space = event->space,
                                                   .is_foreign = true});
        return;
    }
    ledger->devices[freed->device]->calls.free += !(event->flags & FLAG_UNCOUNTED);
    *freed = ledger->displaced.items[--ledger->displaced.count];
}

static uint16_t state_from(const struct event *event, const struct device *device)
{
    bool is_range = event->type == EVENT_TENSOR || event_gives_addresses(event);
    uint16_t state =
        BLOCK_LIVE | (is_range ? BLOCK_RANGE : 0) | (event->flags & FLAG_TENSOR ? BLOCK_TENSOR : 0);

    if (event->type == EVENT_ALLOC && event->flags & FLAG_SEGMENT)
        state |= BLOCK_SEGMENT | BLOCK_OF_POOL;
    if (event->flags & FLAG_IN_POOL)
        return state | BLOCK_IN_POOL;
    /* An allocator's word that a block is a segment is taken once it has shown a tensor. */
    return state | (event->flags & FLAG_HANDLE ? BLOCK_NEVER_MAPPED : 0) |
           (event->flags & FLAG_FRAMEWORK && device->has_tensors ? BLOCK_SEGMENT | BLOCK_FRAMEWORK
                                                                 : 0);
}

/* Until it is mapped a handle may turn out to be a probe, which must not move a peak's time. */
static void add_handle(struct ledger *ledger, struct device *device, const struct block *block)
{
    uint64_t rise_times[MEASURES];

    for (enum measure measure = 0; measure < MEASURES; measure++)
        rise_times[measure] = device->gauges[measure].rise_time;
    account_move(ledger, block->account, (int64_t)block->size, allocated_by(block), 1);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        device->gauges[measure].rise_time = rise_times[measure];
    device->never_mapped++;
    device->never_mapped_bytes += block->size;
    device->never_mapped_time = ledger->time;
    device->handle_refused = false;
}

static void note_request(struct ledger *ledger, struct account *account, const struct event *event)
{
    struct device *device = ledger->devices[event->device];

    account->caller = event->flags >> CALLER_SHIFT;
    if (event->type != EVENT_ALLOC)
        return;
    account->calls_vendor = true;
    account->uses_pool = event->flags & FLAG_IN_POOL || event->kind == KIND_POOL;
    account->refills += !account->uses_pool && account->refills < account->frees;
    account->vendor_time += event->vendor_time * 1000;
    device->has_allocator |= account->caller == CALLER_ALLOCATOR;
    device->refusal = (struct denial){0};
    if (ledger->oom.failures.count)
        failures_succeeded(ledger, event);
}

static void note_free(struct ledger *ledger, const struct block *block, const struct event *event)
{
    struct account *account = &ledger->accounts.items[block->account];

    account->frees++;
    account->vendor_time += event->type == EVENT_FREE ? event->vendor_time * 1000 : 0;
    remember_free(ledger, (struct freed_block){block->address, block->size, account->key.stack,
                                               event->stack, block->space, block->device, false});
}

HOT void blocks_alloc(struct ledger *ledger, const struct event *event)
{
    uint32_t older = store_find(ledger, event->space, event->address, 0);
    struct account_key key = {
        .stack = event->stack,
        .scope = event->scope, /* or pinned_for */
        .device = event->device,
        .kind = event->kind,
        .class = event->flags & FLAG_TENSOR ? ACCOUNT_TENSORS : ACCOUNT_BLOCKS,
        .holder = 0 /* left out, it makes gcc clear the whole key first */
    };
    uint32_t account = account_open(ledger, key), parent = event->parent;
    struct device *device = ledger->devices[event->device];
    struct block *block;

    if (older)
        displace(ledger, older);
    if (!account)
        return;
    if (device->sleeps.is_deeper)
        sleeps_settle(ledger, event->device);
    note_request(ledger, &ledger->accounts.items[account], event);
    device->has_segments |= event->flags & FLAG_FRAMEWORK;
    /* The allocator has listed its tensors, so the totals that it gave before could not agree. */
    if (event->flags & FLAG_ADOPTED && event->flags & FLAG_FRAMEWORK) {
        device->has_tensors = true;
        device->tensors_disagree = false;
    }
    device->calls.alloc += !(event->flags & FLAG_UNCOUNTED);
    if (event->flags & FLAG_IN_POOL && !(parent = pools_open(ledger, event)))
        return;
    if (!(block = store_add(ledger, event, state_from(event, device), parent)))
        return;
    block->account = account;
    block->references = 1;
    block->device = event->device;
    if (block->state & BLOCK_TENSOR)
        tensors_note_born(ledger, block, event->flags);
    peak_contents_guard(ledger, block->device, (uint64_t)allocated_by(block));
    if (pages_may_have_room(&device->pages, event)) {
        block->state |= BLOCK_IN_PAGES;
        pages_move(&device->pages, block->address, block->size, 1);
    }
    if (block->state & BLOCK_IN_POOL)
        pools_take(ledger, parent, account, block->size, allocated_by(block));
    else if (block->state & BLOCK_NEVER_MAPPED)
        add_handle(ledger, device, block);
    else
        account_move(ledger, account, (int64_t)block->size, allocated_by(block), 1);
}

void blocks_failed(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);

    if (!device)
        return;
    device->calls.failed++;
    failures_add(ledger, event);
    device->handle_refused |= event->flags & FLAG_HANDLE && event->flags & FLAG_OUT_OF_MEMORY;
}

HOT void blocks_free(struct ledger *ledger, const struct event *event)
{
    uint32_t id = store_find(ledger, event->space, event->address, 0);
    struct block *block = id ? block_at(ledger, id) : NULL;

    if (!block || !was_born_before_call(ledger, block, event)) {
        count_late_free(ledger, event);
        return;
    }
    if (!block->references || --block->references)
        return;
    if (block->state & BLOCK_HOLD) {
        end_hold(ledger, id);
        return;
    }
    if (!(block->state & BLOCK_FREE_COUNTED) && !(event->flags & FLAG_UNCOUNTED))
        ledger->devices[block->device]->calls.free++;
    block->state |= BLOCK_FREE_COUNTED;
    if (block->state & BLOCK_IN_REGISTRATION)
        registrations_note_free(ledger, id, event->stack);
    if (block->state & BLOCK_IN_POOL && pools_was_only_filling(ledger, block, event->stack))
        segments_make(ledger, block, 0);
    note_free(ledger, block, event);
    end_if_unused(ledger, id);
}

void blocks_shrink(struct ledger *ledger, const struct event *event)
{
    uint32_t id = store_find(ledger, event->space, event->address, 0);
    struct block *block = id ? block_at(ledger, id) : NULL;
    uint64_t gone;

    if (!block || (block->state & (BLOCK_IN_POOL | BLOCK_SEGMENT)) != BLOCK_IN_POOL)
        return;
    gone = bytes_less(ledger->pools.items[block->parent].live, event->size);
    if (gone >= block->size) {
        block->references = 0;
        end_if_unused(ledger, id);
    } else if (gone) {
        account_settle(ledger, block->account);
        store_resize(ledger, id, block->size - gone);
        account_move(ledger, block->account, -(int64_t)gone, -(int64_t)gone, 0);
        pools_give_back(ledger, block->parent, gone);
    }
}

void blocks_retain(struct ledger *ledger, const struct event *event)
{
    uint32_t id = store_find(ledger, event->space, event->address, 0);

    if (id)
        block_at(ledger, id)->references++;
}

/* A pool that is destroyed need not free its tensors first. */
static void end_if_of_pool(struct ledger *ledger, struct block *tensor)
{
    if (tensor->state & BLOCK_OF_POOL)
        tensors_end(ledger, (uint32_t)(tensor - ledger->blocks.items));
}

static void end_mapping(struct ledger *ledger, uint32_t id)
{
    uint32_t handle = block_at(ledger, id)->link;

    if (handle && block_at(ledger, handle)->state & BLOCK_OF_POOL)
        pauses_visit_tensors(ledger, id, end_if_of_pool);
    pauses_before_unmap(ledger, id);
    store_discard(ledger, id);
    if (handle) {
        block_at(ledger, handle)->mappings--;
        end_if_unused(ledger, handle);
    }
}

static void confirm_handle(struct ledger *ledger, struct block *handle)
{
    struct device *device = ledger->devices[handle->device];

    handle->state &= (uint16_t)~BLOCK_NEVER_MAPPED;
    device->never_mapped--;
    device->never_mapped_bytes -= handle->size;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        if (handle->time > device->gauges[measure].rise_time)
            device->gauges[measure].rise_time = handle->time;
    }
}

static uint32_t memory_of(const struct ledger *ledger, uint32_t id)
{
    return id && block_at(ledger, id)->state & BLOCK_HOLD ? block_at(ledger, id)->link : id;
}

static void keep_handle(struct ledger *ledger, uint32_t id)
{
    struct block *handle = block_at(ledger, id);

    handle->mappings++;
    if (handle->state & BLOCK_NEVER_MAPPED)
        confirm_handle(ledger, handle);
}

static void add_hold(struct ledger *ledger, struct event name, uint32_t handle, uint32_t references)
{
    struct block *hold;

    name.size = name.marks = 0;
    if (!handle || !(hold = store_add(ledger, &name, BLOCK_LIVE | BLOCK_HOLD, 0)))
        return;
    hold->link = handle;
    hold->references = references;
    keep_handle(ledger, handle);
}

static void hold_range(struct ledger *ledger, const struct event *event)
{
    struct event name = *event;

    for (uint64_t done = 0, steps = 0; done < event->size && steps < HOLD_NAMES; steps++) {
        uint32_t id = store_find_range(ledger, SPACE_POINTERS, event->range_start + done);
        struct block mapping = id ? *block_at(ledger, id) : (struct block){0};

        if (!(mapping.state & BLOCK_MAPPING) || store_find(ledger, name.space, name.address, 0))
            return;
        add_hold(ledger, name, mapping.link, name.address == event->address);
        name.address += mapping.link != 0;
        done = mapping.address + mapping.size - event->range_start;
    }
}

void blocks_hold(struct ledger *ledger, const struct event *event)
{
    uint32_t handle = memory_of(ledger, store_find(ledger, event->space, event->handle, 0));
    uint32_t older = store_find(ledger, event->space, event->address, 0);

    if (event->size) {
        hold_range(ledger, event);
    } else if (older && (handle ? memory_of(ledger, older) == handle
                                : block_at(ledger, older)->references)) {
        block_at(ledger, older)->references++; /* an import may give a handle that we have */
    } else {
        if (older)
            displace(ledger, older);
        table_remove(&ledger->block_ids, event->address, store_tag(event->space, 0));
        /* Looked up again, since in a damaged trace it may have gone with the older one. */
        add_hold(ledger, *event,
                 memory_of(ledger, store_find(ledger, event->space, event->handle, 0)), 1);
    }
}

/* A mapping of a handle that is not ours is kept too, so that an unmap can step over it. */
void blocks_map(struct ledger *ledger, const struct event *event)
{
    uint32_t older = store_find(ledger, event->space, event->address, BLOCK_MAPPING);
    struct block *mapping;

    if (older)
        end_mapping(ledger, older);
    mapping = store_add(ledger, event, BLOCK_LIVE | BLOCK_MAPPING | BLOCK_RANGE, 0);
    if (!mapping ||
        !(mapping->link = memory_of(ledger, store_find(ledger, event->space, event->handle, 0))))
        return;
    keep_handle(ledger, mapping->link);
    pauses_after_map(ledger, (uint32_t)(mapping - ledger->blocks.items));
}

static void unmap_by_search(struct ledger *ledger, const struct event *event)
{
    for (uint32_t id = 1; id < ledger->blocks.count; id++) {
        const struct block *block = block_at(ledger, id);

        if (block->state & BLOCK_MAPPING && block->space == event->space &&
            block->address - event->address < event->size &&
            was_born_before_call(ledger, block, event))
            end_mapping(ledger, id);
    }
}

void blocks_unmap(struct ledger *ledger, const struct event *event)
{
    for (uint64_t done = 0; done < event->size;) {
        uint32_t id = store_find(ledger, event->space, event->address + done, BLOCK_MAPPING);

        /* The mappings in a range nearly always adjoin. */
        if (!id || !was_born_before_call(ledger, block_at(ledger, id), event)) {
            unmap_by_search(ledger, event);
            return;
        }
        done += block_at(ledger, id)->size;
        end_mapping(ledger, id);
    }
}

void blocks_end_group(struct ledger *ledger, const struct event *event)
{
    for (uint32_t id = 1; event->group && id < ledger->blocks.count; id++) {
        struct block *block = block_at(ledger, id);

        if ((block->state & (BLOCK_LIVE | BLOCK_MAPPING | BLOCK_IN_POOL)) == BLOCK_LIVE &&
            block->parent == event->group && was_born_before_call(ledger, block, event)) {
            block->references = 0;
            if (block->state & BLOCK_IN_REGISTRATION)
                registrations_drop_block(ledger, id, false);
            note_free(ledger, block, event);
            end_if_unused(ledger, id);
        }
    }
    samples_end_context(ledger);
}
