#include "tools/simulator/driver/state/page.h"

#include "tools/simulator/driver/state/books.h"

enum {
    UNIT = 1 << MIN_ORDER,
    UNITS = SIM_PAGE / UNIT
};

struct page {
    struct object object;
    struct range range;
    const struct context *context;
};

struct hole {
    struct object object;
    struct page *page;
    uint64_t start, end;
    struct hole *next, *previous; /* in the ring of its size */
};

/* A device's holes, by their size in units. */
static struct holes {
    struct hole *oldest[UNITS];
    uint64_t sizes[UNITS / 64];
} holes_of[SIM_MAX_DEVICES];

static struct object_class page_class = {.size = sizeof(struct page)};
static struct object_class hole_class = {.size = sizeof(struct hole)};
static struct hash_table shared_pages, holes_by_start, holes_by_end;

static void add_hole(struct page *page, uint64_t start, uint64_t end)
{
    struct holes *holes = &holes_of[page->context->device->ordinal];
    unsigned units = (end - start) / UNIT;
    struct hole *hole = object_new(&hole_class), *oldest = holes->oldest[units];

    hole->page = page;
    hole->start = start;
    hole->end = end;
    hole->next = oldest ? oldest : hole;
    hole->previous = oldest ? oldest->previous : hole;
    hole->previous->next = hole->next->previous = hole;
    holes->oldest[units] = hole->next;
    holes->sizes[units / 64] |= 1ULL << units % 64;
    hash_put(&holes_by_start, start, hole);
    hash_put(&holes_by_end, end, hole);
}

static void remove_hole(struct hole *hole)
{
    struct holes *holes = &holes_of[hole->page->context->device->ordinal];
    unsigned units = (hole->end - hole->start) / UNIT;

    hole->previous->next = hole->next;
    hole->next->previous = hole->previous;
    if (holes->oldest[units] == hole)
        holes->oldest[units] = hole->next == hole ? NULL : hole->next;
    if (!holes->oldest[units])
        holes->sizes[units / 64] &= ~(1ULL << units % 64);
    hash_remove(&holes_by_start, hole->start);
    hash_remove(&holes_by_end, hole->end);
    object_delete(hole);
}

/* The least size from `units` on that a hole has; UNITS if there is none. */
static unsigned next_size(const struct holes *holes, unsigned units)
{
    for (; units < UNITS; units = (units | 63) + 1) {
        uint64_t word = holes->sizes[units / 64] >> units % 64;
        if (word)
            return units + __builtin_ctzll(word);
    }
    return UNITS;
}

static struct hole *best_fit(const struct context *context, unsigned units)
{
    const struct holes *holes = &holes_of[context->device->ordinal];

    for (; (units = next_size(holes, units)) < UNITS; units++) {
        struct hole *hole = holes->oldest[units];
        do {
            if (hole->page->context == context)
                return hole;
        } while ((hole = hole->next) != holes->oldest[units]);
    }
    return NULL;
}

static CUresult take_pages(struct device *device, uint64_t bytes, struct range *range)
{
    CHECK(books_charge(device, PAGES, bytes));
    *range = range_take(bytes);
    if (!range->start)
        books_refund(device, PAGES, bytes);
    return range->start ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult place_small(const struct context *context, uint64_t size, struct range *place)
{
    uint64_t bytes = round_up(size, UNIT), start, end;
    struct hole *hole = best_fit(context, bytes / UNIT);
    struct page *page;

    if (hole) {
        page = hole->page;
        start = hole->start;
        end = hole->end;
        remove_hole(hole);
    } else {
        struct range range;
        CHECK(take_pages(context->device, SIM_PAGE, &range));
        page = object_new(&page_class);
        page->range = range;
        page->context = context;
        hash_put(&shared_pages, range.start, page);
        start = range.start;
        end = start + SIM_PAGE;
    }
    if (start + bytes < end)
        add_hole(page, start + bytes, end);
    place->start = start;
    return CUDA_SUCCESS;
}

CUresult pages_place(const struct context *context, uint64_t bytes, struct range *place)
{
    REQUIRE(bytes <= 1ULL << MAX_ORDER, OUT_OF_MEMORY);
    if (bytes <= SIM_PAGE)
        return place_small(context, bytes, place);
    return take_pages(context->device, round_up(bytes, SIM_PAGE), place);
}

void pages_vacate(struct device *device, uint64_t start, uint64_t bytes)
{
    if (bytes > SIM_PAGE) {
        books_refund(device, PAGES, round_up(bytes, SIM_PAGE));
        return;
    }
    uint64_t end = start + round_up(bytes, UNIT);
    struct page *page = hash_get(&shared_pages, start / SIM_PAGE * SIM_PAGE);
    struct hole *beside;

    if (start % SIM_PAGE && (beside = hash_get(&holes_by_end, start))) {
        start = beside->start;
        remove_hole(beside);
    }
    if (end % SIM_PAGE && (beside = hash_get(&holes_by_start, end))) {
        end = beside->end;
        remove_hole(beside);
    }
    if (end - start < SIM_PAGE) {
        add_hole(page, start, end);
        return;
    }
    books_refund(device, PAGES, SIM_PAGE);
    hash_remove(&shared_pages, page->range.start);
    range_give_back(page->range);
    object_delete(page);
}

bool page_is_shared(CUdeviceptr address)
{
    return hash_get(&shared_pages, address / SIM_PAGE * SIM_PAGE);
}
