#include "tools/snapshot/reader/records.h"

/* clang-format off */
#define KEYS(X) \
    X(action) X(addr) X(address) X(allocated_size) X(allocator_settings) X(blocks) X(device) \
    X(device_free) X(device_traces) X(expandable_segments) X(filename) X(frames) X(is_expandable) \
    X(line) X(max_split_size) X(name) X(pool_id) X(PYTORCH_CUDA_ALLOC_CONF) X(requested_size) \
    X(segment_pool_id) X(segment_type) X(segments) X(size) X(stage) X(state) X(stream) X(time_us) \
    X(total_size)
/* The actions come first, in the order of enum action. */
#define VALUES(X) \
    X(alloc) X(free_requested) X(free_completed) X(free) X(segment_alloc) X(segment_map) \
    X(segment_free) X(segment_unmap) X(oom) X(active_allocated) X(active_awaiting_free) \
    X(active_pending_free) X(small)
/* clang-format on */

/* They are the first texts, so these are their ids. */
enum word {
    NO_WORD,
#define X(word) WORD_##word,
    KEYS(X)
    VALUES(X)
#undef X
        KEY_COUNT = WORD_alloc
};

#define KEY(word) (1U << WORD_##word)

struct fields {
    uint32_t present; /* a bit for each key; None counts as absent */
    enum defect defect;
    const struct value *values[KEY_COUNT];
};

void records_start(struct contents *contents)
{
#define X(word) allowance_intern(contents->allowance, &contents->texts, #word, strlen(#word));
    KEYS(X)
    VALUES(X)
#undef X
}

static uint32_t handle_at(const struct fields *fields, enum word key)
{
    return fields->present >> key & 1 ? fields->values[key]->handle : 0;
}

static uint32_t index_at(const struct fields *fields, enum word key, enum sort sort)
{
    return sort_of(handle_at(fields, key)) == sort ? index_of(handle_at(fields, key)) : 0;
}

static uint64_t number_at(const struct fields *fields, enum word key)
{
    return sort_of(handle_at(fields, key)) == SORT_NUMBER ? fields->values[key]->number : 0;
}

/* For a number that the totals depend on. */
static uint64_t checked_at(struct fields *fields, enum word key, uint64_t limit)
{
    if (handle_at(fields, key) && sort_of(handle_at(fields, key)) != SORT_NUMBER)
        fields->defect = DEFECT_UNKNOWN;
    else if (number_at(fields, key) >= limit)
        fields->defect = DEFECT_TOO_LARGE;
    return number_at(fields, key);
}

static uint64_t size_at(struct fields *fields, enum word key)
{
    return checked_at(fields, key, UINT64_C(1) << SIZE_BITS);
}

/* No size that is added to it overflows. */
static uint64_t address_at(struct fields *fields, enum word key)
{
    return checked_at(fields, key, -(UINT64_C(4) << SIZE_BITS));
}

static struct origin origin_of(const struct fields *fields, enum word pool)
{
    return (struct origin){number_at(fields, WORD_stream),
                           index_at(fields, WORD_frames, SORT_STACK),
                           index_at(fields, pool, SORT_POOL)};
}

static uint32_t add_entry(struct contents *contents, struct fields *fields)
{
    uint32_t action = index_at(fields, WORD_action, SORT_TEXT) - WORD_alloc;
    uint64_t time = number_at(fields, WORD_time_us) + 1,
             room = number_at(fields, WORD_device_free) + 1;
    struct origin origin = origin_of(fields, WORD_pool_id);
    struct entry entry = {.time = fields->present & KEY(time_us) && !(time >> TIME_BITS) ? time : 0,
                          .action = action < ACTION_OTHER ? action : ACTION_OTHER,
                          .origin = allowance_intern(contents->allowance, &contents->origins,
                                                     &origin, sizeof origin)};

    if (action == ACTION_OOM) {
        entry.address = checked_at(fields, WORD_size, INT64_MAX);
        entry.size = fields->present & KEY(device_free) && !(room >> SIZE_BITS) ? room : 0;
    } else if (action < ACTION_OTHER) {
        entry.address = address_at(fields, WORD_addr);
        entry.size = size_at(fields, WORD_size);
        if (!(fields->present & KEY(addr)))
            fields->defect = DEFECT_UNKNOWN;
    }
    return handle_of(SORT_ENTRY, array_push(contents->allowance, &contents->entries, entry));
}

static uint32_t add_frame(struct contents *contents, const struct fields *fields)
{
    struct listed_frame frame = {number_at(fields, WORD_line),
                                 index_at(fields, WORD_name, SORT_TEXT),
                                 index_at(fields, WORD_filename, SORT_TEXT)};

    return handle_of(
        SORT_FRAME, allowance_intern(contents->allowance, &contents->frames, &frame, sizeof frame));
}

static uint32_t add_block(struct contents *contents, struct fields *fields)
{
    enum word state = index_at(fields, WORD_state, SORT_TEXT);
    struct listed_block block = {.address = address_at(fields, WORD_address),
                                 .size = size_at(fields, WORD_size),
                                 .requested = number_at(fields, WORD_requested_size),
                                 .stack = index_at(fields, WORD_frames, SORT_STACK),
                                 .state = state == WORD_active_allocated ? LISTED_ALLOCATED
                                          : state == WORD_active_awaiting_free ||
                                                  state == WORD_active_pending_free
                                              ? LISTED_PENDING
                                              : LISTED_FREE,
                                 .has_address = fields->present & KEY(address)};

    return handle_of(SORT_BLOCK, array_push(contents->allowance, &contents->blocks, block));
}

static uint32_t add_segment(struct contents *contents, struct fields *fields)
{
    uint64_t device = number_at(fields, WORD_device);
    struct listed_segment segment = {
        .address = address_at(fields, WORD_address),
        .size = size_at(fields, WORD_total_size),
        .allocated = fields->present & KEY(blocks) ? 0 : size_at(fields, WORD_allocated_size),
        .origin = origin_of(fields, WORD_segment_pool_id),
        .blocks = handle_at(fields, WORD_blocks),
        .device = device < UINT32_MAX ? (uint32_t)device : UINT32_MAX,
        .has_address = fields->present & KEY(address),
        .is_small = index_at(fields, WORD_segment_type, SORT_TEXT) == WORD_small,
        .is_expandable = number_at(fields, WORD_is_expandable)};

    return handle_of(SORT_SEGMENT, array_push(contents->allowance, &contents->segments, segment));
}

static uint32_t add_settings(struct contents *contents, const struct fields *fields)
{
    uint64_t max_split = number_at(fields, WORD_max_split_size);
    struct listed_settings settings = {max_split >> SIZE_BITS ? 0 : max_split,
                                       index_at(fields, WORD_PYTORCH_CUDA_ALLOC_CONF, SORT_TEXT),
                                       number_at(fields, WORD_expandable_segments)};

    return handle_of(SORT_SETTINGS, array_push(contents->allowance, &contents->settings, settings));
}

static uint32_t add_root(struct contents *contents, uint32_t before, const struct fields *fields)
{
    struct root root = {0};

    if (sort_of(before) == SORT_ROOT)
        root = contents->roots.items[index_of(before)];
    root.segments = handle_at(fields, WORD_segments) ?: root.segments;
    root.histories = handle_at(fields, WORD_device_traces) ?: root.histories;
    root.settings = handle_at(fields, WORD_allocator_settings) ?: root.settings;
    return handle_of(SORT_ROOT, array_push(contents->allowance, &contents->roots, root));
}

static uint32_t add_record(struct contents *contents, struct fields *fields)
{
    uint32_t keys = fields->present;

    if (keys & KEY(action))
        return add_entry(contents, fields);
    if (keys & (KEY(blocks) | KEY(total_size)))
        return add_segment(contents, fields);
    if (keys & KEY(size))
        return add_block(contents, fields);
    /* An annotation has a name too. */
    if (keys & (KEY(name) | KEY(filename)) && !(keys & KEY(stage)))
        return add_frame(contents, fields);
    if (keys & (KEY(PYTORCH_CUDA_ALLOC_CONF) | KEY(max_split_size) | KEY(expandable_segments)))
        return add_settings(contents, fields);
    return handle_of(SORT_DICTIONARY, DEFECT_UNKNOWN);
}

uint32_t records_fill(struct contents *contents, uint32_t dictionary, const struct value *pairs,
                      size_t count)
{
    struct fields fields;
    uint32_t record;

    fields.present = 0;
    fields.defect = DEFECT_UNFILLED;
    for (size_t i = 0; i + 1 < count; i += 2) {
        uint32_t key = pairs[i].handle - handle_of(SORT_TEXT, 0);

        if (key < KEY_COUNT && sort_of(pairs[i + 1].handle) != SORT_OTHER) {
            fields.present |= 1U << key;
            fields.values[key] = &pairs[i + 1];
        }
    }
    if (fields.present & (KEY(segments) | KEY(device_traces) | KEY(allocator_settings)))
        return add_root(contents, dictionary, &fields);
    if (sort_of(dictionary) == SORT_ROOT ||
        (sort_of(dictionary) != SORT_DICTIONARY && !fields.present))
        return dictionary;
    /* Picklers fill a dictionary of up to 1,000 keys in one step, so this one is no record. */
    if (sort_of(dictionary) != SORT_DICTIONARY)
        return handle_of(SORT_DICTIONARY, DEFECT_UNKNOWN);
    record = add_record(contents, &fields);
    return fields.defect ? handle_of(SORT_DICTIONARY, fields.defect) : record;
}

static uint32_t add_pool(struct contents *contents, const struct value *pair)
{
    uint64_t id[] = {pair[0].number, pair[1].number};

    return handle_of(SORT_POOL, id[0] || id[1] ? allowance_intern(contents->allowance,
                                                                  &contents->pools, id, sizeof id)
                                               : 0);
}

static uint32_t add_frames(struct contents *contents, uint32_t before, const struct value *items,
                           size_t count)
{
    const struct listed_stack *earlier = intern_get(&contents->stacks, before, NULL);
    uint32_t words[2 + MOST_FRAMES], *next = words + 2, total = earlier ? earlier->count : 0;

    for (size_t i = 0; i < count && total < MOST_FRAMES; i++) {
        if (sort_of(items[i].handle) == SORT_FRAME) {
            *next++ = index_of(items[i].handle);
            total++;
        }
    }
    if (next == words + 2)
        return before;
    words[0] = before;
    words[1] = total;
    return allowance_intern(contents->allowance, &contents->stacks, words,
                            (size_t)(next - words) * sizeof *words);
}

static void add_item(struct contents *contents, struct list *list, uint32_t item)
{
    struct run *last = list->count++ ? &contents->runs.items[list->last_run] : NULL;
    uint32_t run;

    /* The index of these says nothing, so any number of them is one run. */
    if (sort_of(item) <= SORT_POOL)
        item = handle_of(sort_of(item) == SORT_OTHER ? SORT_OTHER : SORT_TEXT, 0);
    if (last && sort_of(last->first + last->count) == sort_of(item) &&
        (last->first + last->count == item || sort_of(item) <= SORT_EMPTY) &&
        sort_of(last->first) == sort_of(item)) {
        last->count++;
        return;
    }
    run = array_push(contents->allowance, &contents->runs, (struct run){item, 1, 0});
    *(last ? &contents->runs.items[list->last_run].next : &list->first_run) = run;
    list->last_run = run;
}

uint32_t records_append(struct contents *contents, uint32_t list, const struct value *items,
                        size_t count)
{
    bool is_new = sort_of(list) == SORT_EMPTY;

    if (!count)
        return list;
    if (sort_of(list) == SORT_STACK || (is_new && sort_of(items->handle) == SORT_FRAME))
        return handle_of(SORT_STACK, add_frames(contents, index_of(list), items, count));
    if (is_new && count == 2 && sort_of(items[0].handle) == SORT_NUMBER &&
        sort_of(items[1].handle) == SORT_NUMBER)
        return add_pool(contents, items);
    if (sort_of(list) != SORT_LIST)
        list = handle_of(SORT_LIST,
                         array_push(contents->allowance, &contents->lists, (struct list){0}));
    for (size_t i = 0; i < count; i++)
        add_item(contents, &contents->lists.items[index_of(list)], items[i].handle);
    return list;
}

void records_finish(struct contents *contents, uint32_t whole)
{
    struct root *root = &contents->root;

    /* torch.cuda.memory_snapshot() gives the segments alone. */
    if (sort_of(whole) == SORT_LIST || sort_of(whole) == SORT_EMPTY)
        root->segments = whole;
    else if (sort_of(whole) == SORT_ROOT)
        *root = contents->roots.items[index_of(whole)];
    if (!root->segments && !root->histories)
        refuse(contents->allowance,
               "a pickle, but not a PyTorch memory snapshot: it has no segments or device_traces");
}
