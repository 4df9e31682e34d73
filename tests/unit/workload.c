#include "tests/unit/workload.h"

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/ledger/ledger.h"

/* Few of everything, so that addresses are reused and peaks are tied. */
enum {
    GRANULE = 512,
    ADDRESSES = 12,
    PARENTS = 4,
    ADDRESS_SPACES = 2,
    HANDLE_SPACE = ADDRESS_SPACES,
    FIRST_PROBE = 1 << 20
};

static void emit(struct workload *job, struct event event)
{
    event.time = job->time += random_below(4);
    ledger_apply(&job->ledger, &event);
    model_apply(&job->model, &event);
}

static uint8_t any_device(void)
{
    return 1 + random_below(MODEL_DEVICES - 1);
}

static uint64_t any_address(void)
{
    return GRANULE * (1 + random_below(ADDRESSES));
}

/* Sizes rise as the job goes on, so that new peaks keep coming. */
static uint64_t any_size(const struct workload *job)
{
    return GRANULE * (1 + random_below(3 + job->model.events % 4096 / 64));
}

static uint32_t any_parent(void)
{
    return 1 + random_below(PARENTS);
}

static uint32_t short_lag(const struct workload *job)
{
    return job->features & WITH_LATE_FREES ? random_below(MODEL_DEVICES) : 0;
}

static bool is_being_freed(const struct workload *job, const struct model_block *block)
{
    for (size_t i = 0; i < COUNT_OF(job->late); i++) {
        if (job->late[i].block == block)
            return true;
    }
    return false;
}

static void allocate_if_vacant(struct workload *job, struct event event)
{
    const struct model_block *there = model_find(&job->model, event.space, event.address);

    if (!there || !there->references || is_being_freed(job, there))
        emit(job, event);
}

static struct event free_of(const struct model_block *block)
{
    return FREE(block->made.address, .space = block->made.space,
                .flags = block->made.flags & FLAG_UNCOUNTED);
}

static void publish_late_free(struct workload *job, struct late_free *late)
{
    struct event event;

    if (!late->block)
        return;
    event = free_of(late->block);
    event.lag = job->model.events - late->began;
    late->block = NULL;
    emit(job, event);
}

static const struct model_block *any_block(struct workload *job)
{
    uint16_t space = random_below(ADDRESS_SPACES);
    const struct model_block *block = model_find(&job->model, space, any_address());

    return block && !is_being_freed(job, block) ? block : NULL;
}

static void allocate_plain(struct workload *job)
{
    struct event event = ALLOC(DEVICE_PINNED, any_address(), 0, .parent = any_parent() - 1);

    event.device = random_below(MODEL_DEVICES);
    event.size = any_size(job);
    event.kind = random_below(KIND_ARRAY + 1);
    event.space = random_below(ADDRESS_SPACES);
    allocate_if_vacant(job, event);
}

static void free_at_once(struct workload *job)
{
    const struct model_block *block = any_block(job);

    if (block)
        emit(job, free_of(block));
}

static void free_late(struct workload *job)
{
    struct late_free *late = &job->late[random_below(COUNT_OF(job->late))];

    publish_late_free(job, late);
    *late = (struct late_free){any_block(job), job->model.events};
}

static void only_count(struct workload *job)
{
    uint8_t device = any_device();

    if (one_in(2))
        emit(job, EVENT(FAILED, .device = device, .size = UINT64_MAX, .flags = FLAG_OUT_OF_MEMORY));
    else
        emit(job, EVENT(DEFERRED, .device = device, .flags = one_in(2) ? FLAG_FREES : 0));
}

static void use_pool(struct workload *job)
{
    uint32_t pool = any_parent();
    struct event event = EVENT(POOL_SIZE, .pool = pool, .device = 1 + pool % (MODEL_DEVICES - 1),
                               .kind = pool == 1 ? KIND_GRAPH : KIND_POOL, .size = any_size(job));

    if (one_in(12)) {
        emit(job, EVENT(POOL_END, .pool = pool));
    } else if (one_in(3)) {
        event.size *= random_below(4);
        emit(job, event);
    } else {
        event.type = EVENT_ALLOC;
        event.address = any_address();
        event.flags = FLAG_IN_POOL | (pool == 1 ? FLAG_UNCOUNTED : 0);
        allocate_if_vacant(job, event);
    }
}

static void use_handle(struct workload *job)
{
    uint64_t name = any_address(), size = any_size(job);
    const struct model_block *handle = model_find(&job->model, HANDLE_SPACE, name);

    if (handle && one_in(5))
        emit(job, EVENT(RETAIN, .space = HANDLE_SPACE, .address = name));
    else if (handle && handle->references)
        emit(job, free_of(handle));
    else
        emit(job, HANDLE(any_device(), name, size, .space = HANDLE_SPACE));
}

/* A name with no handle stands for imported memory. */
static void use_mapping(struct workload *job)
{
    struct event event = EVENT(MAP, .space = HANDLE_SPACE, .address = any_address());
    const struct model_block *handle;

    if (one_in(3)) {
        event.type = EVENT_UNMAP;
        event.size = GRANULE * (1 + random_below(5));
        event.lag = short_lag(job);
    } else {
        event.size = GRANULE;
        event.handle = any_address();
        handle = model_find(&job->model, HANDLE_SPACE, event.handle);
        if (handle && !handle->references)
            return; /* a released handle cannot be mapped again */
    }
    emit(job, event);
}

static void probe(struct workload *job)
{
    uint8_t device = any_device();
    uint64_t count = random_below(5);

    /* The release of an older unmapped handle after a refusal could be read either way. */
    model_each (block, job->model.blocks) {
        if (block->live && block->made.device == device && block->made.flags & FLAG_HANDLE &&
            !block->was_mapped)
            return;
    }
    job->model.probing = true;
    for (uint64_t i = 0; i < count; i++)
        emit(job, HANDLE(device, FIRST_PROBE + i, 8 * any_size(job), .space = HANDLE_SPACE));
    job->model.probing = false;
    emit(job, HANDLE_REFUSED(device));
    for (uint64_t i = 0; i < count; i++)
        emit(job, FREE(FIRST_PROBE + i, .space = HANDLE_SPACE));
}

static void end_group(struct workload *job)
{
    uint32_t group = any_parent();

    for (size_t i = 0; i < COUNT_OF(job->late); i++)
        publish_late_free(job, &job->late[i]);
    emit(job, EVENT(GROUP_END, .group = group, .lag = short_lag(job)));
}

static const struct action {
    void (*run)(struct workload *job);
    enum feature needs;
    unsigned rarity;
} actions[] = {
    {allocate_plain, 0, 1},          {free_at_once, 0, 1},      {only_count, 0, 8},
    {free_late, WITH_LATE_FREES, 1}, {use_pool, WITH_POOLS, 1}, {use_handle, WITH_HANDLES, 1},
    {use_mapping, WITH_HANDLES, 1},  {probe, WITH_PROBES, 4},   {end_group, WITH_GROUPS, 10},
};

void workload_start(struct workload *job, enum feature features)
{
    *job = (struct workload){.features = features};
    for (unsigned id = 1; id < MODEL_DEVICES; id++)
        emit(job, EVENT(DEVICE, .device = id, .index = id));
}

void workload_step(struct workload *job)
{
    const struct action *action;

    do
        action = &actions[random_below(COUNT_OF(actions))];
    while (action->needs & ~job->features || !one_in(action->rarity));
    action->run(job);
}
