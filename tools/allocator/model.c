#include "tools/allocator/model.h"

#include "tracker/base/table.h"

enum {
    SMALLEST_OWN_SEGMENT = 10 << 20,
    SEGMENT_UNIT = 2 << 20
};
/* Of an expandable segment. */
#define ADDRESS_SPACE (UINT64_C(1) << 62)

#define AT(id) (&model->pieces.items[id])

static inline void file_latest(struct allocator_model *model, struct model_pool *pool)
{
    if (pool->latest)
        set_add(model->pieces.items, &pool->free, pool->latest);
    pool->latest = 0;
}

static inline void enlist(struct allocator_model *model, uint32_t id)
{
    struct model_pool *pool = &model->pools.items[AT(id)->pool];

    if (AT(id)->state == PIECE_UNMAPPED) {
        AT(id)->fit = 0;
        set_add(model->pieces.items, &pool->unmapped, id);
        return;
    }
    file_latest(model, pool);
    AT(id)->fit = AT(id)->size;
    pool->latest = id;
}

static inline void delist(struct allocator_model *model, uint32_t id)
{
    struct model_pool *pool = &model->pools.items[AT(id)->pool];

    if (id == pool->latest)
        pool->latest = 0;
    else
        set_remove(model->pieces.items,
                   AT(id)->state == PIECE_UNMAPPED ? &pool->unmapped : &pool->free, id);
}

/* No piece moves between two calls of this. */
static inline bool prepare(struct allocator_model *model, uint32_t pool, size_t pieces)
{
    if (!vector_reserve(&model->pieces, model->pieces.count + pieces + 1) ||
        !vector_reserve(&model->pools, (size_t)pool + 1)) {
        model->is_out_of_memory = true;
        return false;
    }
    if (model->pools.count <= pool)
        model->pools.count = (size_t)pool + 1;
    if (!model->pieces.count)
        model->pieces.items[model->pieces.count++].state = PIECE_USED;
    return true;
}

static inline uint32_t make(struct allocator_model *model, struct piece piece)
{
    uint32_t id = model->unused_piece;

    if (id)
        model->unused_piece = AT(id)->next;
    else
        id = (uint32_t)model->pieces.count++;
    *AT(id) = piece;
    return id;
}

static inline void discard(struct allocator_model *model, uint32_t id)
{
    AT(id)->next = model->unused_piece;
    model->unused_piece = id;
}

/* Leaves `size` to a piece that is in no set, and returns the rest, which is in none either. */
static inline uint32_t split(struct allocator_model *model, uint32_t id, uint64_t size)
{
    uint32_t rest = make(model, *AT(id));

    AT(rest)->address += size;
    AT(rest)->size -= size;
    AT(rest)->previous = id;
    AT(AT(rest)->next)->previous = rest;
    AT(id)->size = size;
    AT(id)->next = rest;
    return rest;
}

static inline void absorb_next(struct allocator_model *model, uint32_t id)
{
    uint32_t next = AT(id)->next;

    AT(id)->size += AT(next)->size;
    AT(id)->next = AT(next)->next;
    AT(AT(id)->next)->previous = id;
    discard(model, next);
}

/* Gives a piece that is in no set a state, and joins it to its neighbours of that state. */
static inline uint32_t become(struct allocator_model *model, uint32_t id, enum piece_state state)
{
    uint32_t previous = AT(id)->previous;

    AT(id)->state = state;
    if (AT(AT(id)->next)->state == state) {
        delist(model, AT(id)->next);
        absorb_next(model, id);
    }
    if (AT(previous)->state != state)
        return id;
    delist(model, previous);
    absorb_next(model, previous);
    return previous;
}

static uint64_t page_of(const struct allocator_model *model, uint32_t pool)
{
    return pool & 1 ? SMALL_SEGMENT : model->settings.large_segment;
}

static uint64_t size_once_expanded(const struct allocator_model *model, uint32_t id)
{
    const struct piece *next = AT(AT(id)->next);

    return AT(id)->size + (next->state == PIECE_UNMAPPED ? next->size : 0);
}

/* A block that can grow counts as large as it can become. */
static uint32_t pass_over_growing(struct allocator_model *model, struct model_pool *pool,
                                  uint32_t id)
{
    if (id != pool->latest)
        file_latest(model, pool);
    for (uint32_t next; (next = set_beside(model->pieces.items, pool->free, id, 1)) &&
                        size_once_expanded(model, next) < size_once_expanded(model, id);)
        id = next;
    return id;
}

static inline uint32_t find_cached(struct allocator_model *model, uint32_t number, uint64_t size)
{
    const struct allocator_settings *settings = &model->settings;
    struct model_pool *pool = &model->pools.items[number];
    uint32_t id = set_first(model->pieces.items, pool->free, size);

    if (AT(pool->latest)->size >= size && (!id || piece_precedes(AT(pool->latest), AT(id))))
        id = pool->latest;
    if (id && AT(AT(id)->next)->state == PIECE_UNMAPPED)
        id = pass_over_growing(model, pool, id);
    if (!id || AT(id)->size >= (size < settings->max_split ? settings->max_split
                                                           : size + settings->max_rounding))
        return 0;
    delist(model, id);
    return id;
}

/* Past the known addresses, the driver is taken to go on in the same direction. */
static uint64_t next_address(const struct allocator_model *model)
{
    size_t count = model->address_count, number = model->segments - model->adopted_segments;
    uint64_t last = count ? model->addresses[count - 1] : 0, step = (number - count + 1) << 32;

    if (number < count)
        return model->addresses[number];
    return count && last < model->addresses[0] ? last - step : last + step;
}

static uint32_t age_of_latest(const struct allocator_model *model)
{
    if (model->tie_rule >= TIE_SHUFFLED)
        return (uint32_t)hash_mix(model->segments, (uint64_t)model->tie_rule << 32);
    return model->tie_rule == TIE_OLDEST ? model->segments : 0;
}

static uint32_t add_segment(struct allocator_model *model, uint32_t pool, uint64_t request)
{
    uint64_t size =
        request < SMALLEST_OWN_SEGMENT ? page_of(model, pool) : round_up(request, SEGMENT_UNIT);
    struct piece segment = {.pool = pool, .address = next_address(model), .size = size};

    if (model->reserved + size > model->room)
        return 0;
    model->reserved += size;
    model->segments++;
    segment.age = age_of_latest(model);
    return make(model, segment);
}

/* The lowest hole that, with the free memory around it, can hold the request. */
static uint32_t find_hole(struct allocator_model *model, uint32_t pool, uint64_t request)
{
    uint32_t root = model->pools.items[pool].unmapped;

    for (uint32_t id = set_first(model->pieces.items, root, 0); id;
         id = set_beside(model->pieces.items, root, id, 1)) {
        uint32_t first = AT(AT(id)->previous)->state == PIECE_FREE ? AT(id)->previous : id;
        uint64_t size = 0;

        for (uint32_t at = first;
             size < request && (AT(at)->state == PIECE_FREE || AT(at)->state == PIECE_UNMAPPED);
             at = AT(at)->next)
            size += AT(at)->size;
        if (size >= request)
            return first;
    }
    return 0;
}

static uint32_t add_address_space(struct allocator_model *model, uint32_t pool)
{
    uint32_t id =
        make(model, (struct piece){.pool = pool, .size = ADDRESS_SPACE, .state = PIECE_UNMAPPED});

    enlist(model, id);
    return id;
}

/* Maps the first pages of a hole, which is in its set. Returns the free piece, in none. */
static uint32_t map(struct allocator_model *model, uint32_t hole, uint64_t wanted)
{
    uint64_t size = round_up(wanted, page_of(model, AT(hole)->pool));

    size = size < AT(hole)->size ? size : AT(hole)->size;
    if (model->reserved + size > model->room)
        return 0;
    model->reserved += size;
    delist(model, hole);
    if (size < AT(hole)->size)
        enlist(model, split(model, hole, size));
    return become(model, hole, PIECE_FREE);
}

static uint32_t expand(struct allocator_model *model, uint32_t pool, uint64_t request)
{
    uint32_t id = find_hole(model, pool, request) ?: add_address_space(model, pool);

    while (id && (AT(id)->state == PIECE_UNMAPPED || AT(id)->size < request)) {
        id = AT(id)->state == PIECE_UNMAPPED ? map(model, id, request)
                                             : map(model, AT(id)->next, request - AT(id)->size);
        if (id)
            enlist(model, id);
    }
    if (id)
        delist(model, id);
    return id;
}

static uint32_t grow(struct allocator_model *model, uint32_t pool, uint64_t request)
{
    if (!prepare(model, pool, 3))
        return 0;
    return model->settings.is_expandable ? expand(model, pool, request)
                                         : add_segment(model, pool, request);
}

static void unmap_whole_pages(struct allocator_model *model, uint32_t id)
{
    uint64_t page = page_of(model, AT(id)->pool), start = AT(id)->address;
    uint64_t from = round_up(start, page), to = (start + AT(id)->size) / page * page;

    if (from >= to || !prepare(model, AT(id)->pool, 2))
        return;
    delist(model, id);
    if (to - start < AT(id)->size)
        enlist(model, split(model, id, to - start));
    if (from > start) {
        uint32_t head = id;

        id = split(model, head, from - start);
        enlist(model, head);
    }
    model->reserved -= to - from;
    enlist(model, become(model, id, PIECE_UNMAPPED));
}

static void release(struct allocator_model *model, uint32_t id)
{
    if (model->settings.is_expandable) {
        unmap_whole_pages(model, id);
    } else if (!AT(id)->previous && !AT(id)->next) {
        model->reserved -= AT(id)->size;
        delist(model, id);
        discard(model, id);
    }
}

void model_empty_cache(struct allocator_model *model, uint32_t owner)
{
    for (uint32_t pool = 0; pool < model->pools.count; pool++) {
        struct model_pool *pools = model->pools.items;

        if (owner ? pool / 2 != owner : pool & 2)
            continue;
        file_latest(model, &pools[pool]);
        for (uint32_t id = set_first(model->pieces.items, pools[pool].free, SMALL_SEGMENT), next;
             id; id = next) {
            next = set_beside(model->pieces.items, pools[pool].free, id, 1);
            release(model, id);
        }
    }
}

/* Under max_split_size_mb, blocks that are never split go first: one that is large enough, or else
 * the largest until they are. */
static bool release_oversize(struct allocator_model *model, uint32_t pool, uint64_t request)
{
    const uint32_t *root = &model->pools.items[pool].free;
    uint64_t least = model->settings.max_split, wanted = request > least ? request : least;
    uint32_t id;
    uint64_t before = model->reserved;

    if (least == UINT64_MAX || model->settings.is_expandable)
        return false;
    file_latest(model, &model->pools.items[pool]);
    id = set_first(model->pieces.items, *root, wanted);
    for (uint32_t at = id ? 0 : *root; at; at = AT(at)->children[1])
        id = at;
    for (uint32_t smaller; id && AT(id)->size >= least && before - model->reserved < wanted;
         id = smaller) {
        smaller = set_beside(model->pieces.items, *root, id, -1);
        release(model, id);
    }
    return before - model->reserved >= wanted;
}

static uint32_t find_new(struct allocator_model *model, uint32_t pool, uint64_t size)
{
    uint32_t id = grow(model, pool, size);

    if (!id && release_oversize(model, pool, size))
        id = grow(model, pool, size);
    /* Nothing may be released while a graph is being captured. */
    if (id || pool & 2)
        return id;
    model_empty_cache(model, 0);
    return grow(model, pool, size);
}

static inline void use(struct allocator_model *model, uint32_t id)
{
    AT(id)->state = PIECE_USED;
    model->allocated += AT(id)->size;
}

uint32_t model_allocate(struct allocator_model *model, uint32_t owner, uint64_t request)
{
    uint64_t size = allocator_round(&model->settings, request);
    uint32_t pool = 2 * owner + (size <= LARGEST_SMALL_BLOCK), id;

    if (!prepare(model, pool, 1) ||
        !(id = find_cached(model, pool, size) ?: find_new(model, pool, size)))
        return 0;
    if (allocator_splits(&model->settings, AT(id)->size, size))
        enlist(model, split(model, id, size));
    use(model, id);
    return id;
}

void model_hold(struct allocator_model *model, uint32_t id)
{
    model->allocated -= AT(id)->state == PIECE_USED ? AT(id)->size : 0;
    AT(id)->state = PIECE_PENDING;
}

void model_free(struct allocator_model *model, uint32_t id)
{
    model_hold(model, id);
    enlist(model, become(model, id, PIECE_FREE));
}

/* An expandable pool's parts are cut from the end of its address space, which starts at 0. */
static uint32_t adopt_mapped(struct allocator_model *model, uint32_t number,
                             const struct adopted_part *part)
{
    struct model_pool *pool = &model->pools.items[number];
    uint32_t id = pool->last ?: add_address_space(model, number);
    uint64_t gap;

    if (!pool->last)
        pool->base = part->address;
    gap = part->address - pool->base - AT(id)->address;
    delist(model, id);
    if (gap) {
        uint32_t hole = id;

        id = split(model, hole, gap);
        enlist(model, hole);
    }
    enlist(model, pool->last = split(model, id, part->size));
    return id;
}

static uint32_t adopt_plain(struct allocator_model *model, uint32_t pool,
                            const struct adopted_part *part)
{
    uint32_t last = part->starts_segment ? 0 : model->pools.items[pool].last;
    uint32_t id = make(
        model, (struct piece){
                   .pool = pool, .address = part->address, .size = part->size, .previous = last});

    model->adopted_segments = model->segments += !last;
    AT(id)->age = age_of_latest(model);
    if (last)
        AT(last)->next = id;
    return id;
}

uint32_t model_adopt(struct allocator_model *model, const struct adopted_part *part)
{
    uint32_t pool = 2 * part->owner + part->is_small, id;
    bool is_mapped = model->settings.is_expandable;

    if (!prepare(model, pool, 3))
        return 0;
    id = is_mapped ? adopt_mapped(model, pool, part) : adopt_plain(model, pool, part);
    model->reserved += part->size;
    if (part->is_used)
        use(model, id);
    else
        enlist(model, id = become(model, id, PIECE_FREE));
    if (!is_mapped)
        model->pools.items[pool].last = id;
    return id;
}

void model_destroy(struct allocator_model *model)
{
    vector_free(&model->pieces);
    vector_free(&model->pools);
}
