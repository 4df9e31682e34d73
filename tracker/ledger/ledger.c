#include "tracker/ledger/ledger.h"

#include <string.h>

#include "tracker/ledger/blocks/allocators.h"
#include "tracker/ledger/blocks/blocks.h"
#include "tracker/ledger/cache/cache.h"
#include "tracker/ledger/holders/searches.h"
#include "tracker/ledger/misuse/bad_frees.h"
#include "tracker/ledger/misuse/gc_waits.h"
#include "tracker/ledger/misuse/launch_log.h"
#include "tracker/ledger/misuse/registrations.h"
#include "tracker/ledger/oom/failures.h"
#include "tracker/ledger/totals/devices.h"
#include "tracker/ledger/totals/graphs.h"
#include "tracker/ledger/totals/overhead.h"
#include "tracker/ledger/totals/pools.h"
#include "tracker/ledger/totals/samples.h"
#include "tracker/ledger/totals/sleeps.h"
#include "tracker/ledger/totals/steps.h"
#include "tracker/ledger/totals/stretches.h"
#include "tracker/ledger/training/phases.h"

enum {
    MOST_NOTES = 256
};
/* Far above any memory, and low enough to negate and to add up. */
#define LARGEST_SIZE (UINT64_C(1) << 56)

static void count_lost(struct ledger *ledger, const struct event *event)
{
    (void)event;
    ledger->lost++;
}

static void add_note(struct ledger *ledger, const struct event *event)
{
    struct note note = {event->name, event->flags & FLAG_INEXACT};

    vector_each (known, &ledger->notes) {
        if (known->text == note.text) {
            known->inexact |= note.inexact;
            return;
        }
    }
    if (ledger->notes.count >= MOST_NOTES)
        ledger->notes.items[MOST_NOTES - 1].inexact |= note.inexact;
    else if (!vector_push(&ledger->notes, note))
        ledger->out_of_memory = true;
}

static void count_deferred(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);

    if (device)
        ++*(event->flags & FLAG_FREES ? &device->calls.free : &device->calls.alloc);
}

/* An allocator that is refused a segment may yet find room. */
static void add_refusal(struct ledger *ledger, const struct event *event)
{
    if (event->flags & FLAG_OUT_OF_MEMORY && !(event->flags & (FLAG_FRAMEWORK | FLAG_OF_POOL))) {
        stretches_note_refusal(ledger, event);
        graphs_note_failure(ledger, event->device);
    }
    blocks_failed(ledger, event);
}

static void add_error(struct ledger *ledger, const struct event *event)
{
    graphs_note_failure(ledger, event->device);
    if (event->flags & FLAG_OF_POOL)
        stretches_forget_thinned(ledger, event->device);
    failures_gave_up(ledger, event);
}

static void (*const handlers[EVENT_TYPES])(struct ledger *, const struct event *) = {
    [EVENT_LOST] = count_lost,
    [EVENT_NOTE] = add_note,
    [EVENT_DEVICE] = devices_describe,
    [EVENT_CONTEXT] = samples_add_context,
    [EVENT_ALLOC] = blocks_alloc,
    [EVENT_FAILED] = add_refusal,
    [EVENT_FREE] = blocks_free,
    [EVENT_RETAIN] = blocks_retain,
    [EVENT_MAP] = blocks_map,
    [EVENT_UNMAP] = blocks_unmap,
    [EVENT_POOL_SIZE] = pools_resize,
    [EVENT_POOL_END] = pools_end,
    [EVENT_GROUP_END] = blocks_end_group,
    [EVENT_DEFERRED] = count_deferred,
    [EVENT_USED] = samples_add,
    [EVENT_TENSOR] = allocators_alloc,
    [EVENT_TENSOR_FREE] = allocators_free,
    [EVENT_KEEP_LAUNCHES] = launch_log_start,
    [EVENT_ARGUMENT] = launch_log_argument,
    [EVENT_LAUNCH] = launch_log_launch,
    [EVENT_FAULT] = launch_log_fault,
    [EVENT_WAITED] = launch_log_waited,
    [EVENT_STEP] = steps_count,
    [EVENT_RESET_PEAK] = devices_reset_peak,
    [EVENT_BAD_FREE] = bad_frees_add,
    [EVENT_GAVE_UP] = add_error,
    [EVENT_PLACE] = cache_place,
    [EVENT_CAUSE] = overhead_note_cause,
    [EVENT_REGISTRATION] = registrations_apply,
    [EVENT_HOLD] = blocks_hold,
    [EVENT_NO_ROOM] = failures_add,
    [EVENT_RETRIED] = failures_retried,
    [EVENT_LAUNCHED] = stretches_count_launches,
    [EVENT_SEARCH] = searches_begin,
    [EVENT_HOLDER] = searches_add_holder,
    [EVENT_HELD] = searches_add_tensor,
    [EVENT_SEARCHED] = searches_end,
    [EVENT_SHRINK] = blocks_shrink,
};

static bool makes_sense(const struct event *event)
{
    return event->type < EVENT_TYPES && event->kind < KIND_COUNT &&
           (event->size < LARGEST_SIZE || event->type == EVENT_FAILED ||
            event->type == EVENT_GAVE_UP);
}

void ledger_apply(struct ledger *ledger, const struct event *event)
{
    /* Threads read the clock before they claim a slot, so times arrive slightly out of order. */
    if (event->time > ledger->time)
        ledger->time = event->time;
    ledger->launch_log.acting_stack = event->stack;
    phases_observe(ledger, &ledger->phases, event);
    if (event->flags & FLAG_COLLECTED)
        gc_waits_add(ledger, event);
    handlers[makes_sense(event) ? event->type : EVENT_LOST](ledger, event);
    ledger->events++;
}

static void free_device(struct device *device)
{
    if (!device)
        return;
    vector_free(&device->gone_since_peak);
    for (enum need need = 0; need < NEEDS; need++)
        vector_free(&device->budget.highs[need].gone);
    table_free(&device->pages.filled);
    vector_free(&device->holders.rows);
    cache_books_free(&device->cache);
    sleeps_books_free(&device->sleeps);
    overhead_books_free(&device->overhead);
    memory_put(device, sizeof *device);
}

void ledger_free(struct ledger *ledger)
{
    for (size_t id = 0; id < MAX_DEVICES; id++)
        free_device(ledger->devices[id]);
    failures_free(&ledger->oom);
    searches_free(&ledger->searches);
    vector_free(&ledger->bad_frees);
    vector_free(&ledger->gc_waits.sites);
    table_free(&ledger->gc_waits.numbers);
    launch_log_free(&ledger->launch_log);
    registrations_free(&ledger->registrations);
    vector_free(&ledger->notes);
    vector_free(&ledger->accounts);
    vector_free(&ledger->blocks);
    vector_free(&ledger->pools);
    vector_free(&ledger->growth.watches);
    vector_free(&ledger->owners);
    vector_free(&ledger->lifetimes.habits);
    table_free(&ledger->lifetimes.weight_sizes);
    table_free(&ledger->phases.gradient_sizes);
    table_free(&ledger->phases.doubted_sizes);
    vector_free(&ledger->ranges.nodes);
    table_free(&ledger->owner_numbers);
    table_free(&ledger->account_ids);
    table_free(&ledger->block_ids);
    vector_free(&ledger->displaced);
    table_free(&ledger->pool_ids);
    memset(ledger, 0, sizeof *ledger);
}
