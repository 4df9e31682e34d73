#include "tests/unit/model.h"

#include <stdlib.h>

#include "tests/unit/unit.h"
#include "tracker/analysis/shares.h"

static bool predates(const struct model *model, uint64_t born, const struct event *call)
{
    return born < model->events - call->lag;
}

static bool is_at(const struct event *made, uint16_t space, uint64_t address)
{
    return made->space == space && made->address == address;
}

struct model_block *model_find(struct model *model, uint16_t space, uint64_t address)
{
    model_each (block, model->blocks) {
        if (block->live && block->named && is_at(&block->made, space, address))
            return block;
    }
    return NULL;
}

static struct model_pool *open_pool(struct model *model, const struct event *event)
{
    struct model_pool *spare = NULL;

    model_each (pool, model->pools) {
        if (!pool->live)
            spare = pool;
        else if (!pool->ended && pool->made.parent == event->parent)
            return pool;
    }
    if (!spare)
        abort();
    *spare = (struct model_pool){.made = *event, .live = true};
    return spare;
}

static void allocate(struct model *model, const struct event *event)
{
    struct model_block *older = model_find(model, event->space, event->address);

    if (older) {
        older->awaits_free = older->references > 0;
        older->references = 0;
        older->named = false;
    }
    model->devices[event->device].calls.alloc += !(event->flags & FLAG_UNCOUNTED);
    model_each (block, model->blocks) {
        if (block->live || block->awaits_free)
            continue;
        *block = (struct model_block){
            .made = *event,
            .born = model->events,
            .references = 1,
            .pool = event->flags & FLAG_IN_POOL ? open_pool(model, event) : NULL,
            .live = true,
            .named = true,
            .is_probe = model->probing && event->flags & FLAG_HANDLE,
        };
        return;
    }
    abort();
}

/* A free belongs to the youngest block that was there when the call began. */
static void release(struct model *model, const struct event *event)
{
    struct model_block *freed = NULL;

    model_each (block, model->blocks) {
        if ((block->references || block->awaits_free) &&
            is_at(&block->made, event->space, event->address) &&
            predates(model, block->born, event) && (!freed || block->born > freed->born))
            freed = block;
    }
    if (!freed || (freed->references && --freed->references))
        return;
    if (!freed->free_counted && !(event->flags & FLAG_UNCOUNTED))
        model->devices[freed->made.device].calls.free++;
    freed->free_counted = true;
    freed->awaits_free = false;
}

static void unmap(struct model *model, const struct event *event)
{
    model_each (mapping, model->mappings) {
        if (mapping->made.space == event->space && mapping->made.address >= event->address &&
            mapping->made.address < event->address + event->size &&
            predates(model, mapping->born, event))
            mapping->live = false;
    }
}

static void map(struct model *model, const struct event *event)
{
    struct model_block *handle = model_find(model, event->space, event->handle);

    unmap(model, event);
    if (handle)
        handle->was_mapped = true;
    model_each (mapping, model->mappings) {
        if (!mapping->live) {
            *mapping = (struct model_mapping){*event, model->events, handle, true};
            return;
        }
    }
    abort();
}

static void end_group(struct model *model, const struct event *event)
{
    model_each (block, model->blocks) {
        if (!block->pool && block->made.parent == event->parent &&
            predates(model, block->born, event))
            block->references = 0;
    }
}

static bool is_mapped(const struct model *model, const struct model_block *block)
{
    model_each (mapping, model->mappings) {
        if (mapping->live && mapping->handle == block)
            return true;
    }
    return false;
}

static void book(struct model *model, const struct event *made, uint64_t reserved,
                 uint64_t allocated)
{
    struct model_totals *totals = &model->devices[made->device].now;

    totals->bytes[RESERVED] += reserved;
    totals->bytes[ALLOCATED] += allocated;
    totals->kinds[made->kind] += reserved;
}

static void book_pool(struct model *model, struct model_pool *pool)
{
    uint64_t in_use = 0;

    model_each (block, model->blocks)
        in_use += block->live && block->pool == pool ? block->made.size : 0;
    pool->live = !pool->ended || in_use;
    if (pool->live && pool->held > in_use)
        book(model, &pool->made, pool->held - in_use, 0);
}

static void add_up(struct model *model)
{
    for (size_t id = 0; id < MODEL_DEVICES; id++)
        model->devices[id].now = (struct model_totals){0};
    model_each (block, model->blocks) {
        block->live = block->live && (block->references || is_mapped(model, block));
        if (block->live && !block->is_probe)
            book(model, &block->made, block->made.size, block->made.size);
    }
    model_each (pool, model->pools) {
        if (pool->live)
            book_pool(model, pool);
    }
}

static void take_peaks(struct model_device *device, uint64_t time)
{
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        if (device->now.bytes[measure] > device->at_peak[measure].bytes[measure]) {
            device->at_peak[measure] = device->now;
            device->peak_time[measure] = time;
        }
    }
}

void model_apply(struct model *model, const struct event *event)
{
    struct calls *calls = &model->devices[event->device].calls;

    switch (event->type) {
    case EVENT_ALLOC:
        allocate(model, event);
        break;
    case EVENT_FAILED:
        calls->failed++;
        break;
    case EVENT_DEFERRED:
        ++*(event->flags & FLAG_FREES ? &calls->free : &calls->alloc);
        break;
    case EVENT_FREE:
        release(model, event);
        break;
    case EVENT_RETAIN:
        model_find(model, event->space, event->address)->references++;
        break;
    case EVENT_MAP:
        map(model, event);
        break;
    case EVENT_UNMAP:
        unmap(model, event);
        break;
    case EVENT_POOL_SIZE:
        open_pool(model, event)->held = event->size;
        break;
    case EVENT_POOL_END:
        open_pool(model, event)->ended = true;
        break;
    case EVENT_GROUP_END:
        end_group(model, event);
        break;
    default:
        break;
    }
    model->events++;
    add_up(model);
    for (size_t id = 0; id < MODEL_DEVICES; id++)
        take_peaks(&model->devices[id], event->time);
}

static void expect_gauge(const struct model_device *device, enum measure measure,
                         const struct gauge *gauge)
{
    expect_equal(gauge->current, device->now.bytes[measure]);
    expect_equal(gauge->peak, device->at_peak[measure].bytes[measure]);
    expect_equal(gauge->peak_time, device->peak_time[measure]);
}

static void expect_kinds(const struct model_device *device, const struct report_device *row)
{
    struct shares kinds = shares_of(row, BY_KIND, AT_RESERVED_PEAK);
    struct share found[KIND_COUNT] = {{0}};

    vector_each (kind, &kinds.rows)
        found[kind->id] = *kind;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        expect_equal(found[kind].current, device->now.kinds[kind]);
        expect_equal(found[kind].at_moment, device->at_peak[RESERVED].kinds[kind]);
    }
    vector_free(&kinds.rows);
}

void model_expect(const struct model *model, const struct report *report)
{
    size_t touched = 0;

    expect(report->exact);
    expect_equal(report->recorded, model->events);
    for (size_t id = 1; id < MODEL_DEVICES; id++)
        touched += model->devices[id].calls.alloc || model->devices[id].calls.failed ||
                   model->devices[id].at_peak[RESERVED].bytes[RESERVED];
    expect_equal(report->devices.count, touched);
    expect_gauge(&model->devices[DEVICE_PINNED], RESERVED, &report->pinned);
    vector_each (row, &report->devices) {
        const struct model_device *device = &model->devices[row->index];

        for (enum measure measure = 0; measure < MEASURES; measure++)
            expect_gauge(device, measure, &row->gauges[measure]);
        expect_equal(row->calls.alloc, device->calls.alloc);
        expect_equal(row->calls.free, device->calls.free);
        expect_equal(row->calls.failed, device->calls.failed);
        expect_kinds(device, row);
    }
}
