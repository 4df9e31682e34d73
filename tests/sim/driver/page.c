/* Where plain device blocks lie. The device gives out whole pages: a large block has pages of its
 * own, and small blocks of one context share a page, which goes with the last of them. */
#include "driver.h"

enum {
    UNIT = 1 << MIN_ORDER,
    UNITS = SIM_PAGE / UNIT,
    LARGEST_SHARED = SIM_PAGE / 2
};

struct page {
    struct object object;
    struct range range;
    const struct context *context;
    struct page *next, **link; /* among its device's pages that have room */
    unsigned free_units;
    unsigned too_long; /* no run of this many units is free */
    uint64_t taken[UNITS / 64];
};

static struct object_class page_class = {.size = sizeof(struct page)};
static struct table shared_pages; /* by address */
static struct page *with_room[SIM_MAX_DEVICES];

static void list(struct page *page)
{
    page->link = &with_room[page->context->device->ordinal];
    if ((page->next = *page->link))
        page->next->link = &page->next;
    *page->link = page;
}

static void unlist(struct page *page)
{
    if ((*page->link = page->next))
        page->next->link = page->link;
}

/* The first unit from `at` on that is taken, or that is free; UNITS if there is none. */
static unsigned next_unit(const struct page *page, unsigned at, bool is_taken)
{
    for (; at < UNITS; at = (at | 63) + 1) {
        uint64_t word = (is_taken ? page->taken[at / 64] : ~page->taken[at / 64]) >> at % 64;
        if (word)
            return at + __builtin_ctzll(word);
    }
    return UNITS;
}

static unsigned find_run(struct page *page, unsigned units)
{
    if (units >= page->too_long)
        return UNITS;
    for (unsigned end = 0, at; (at = next_unit(page, end, false)) < UNITS;)
        if ((end = next_unit(page, at, true)) - at >= units)
            return at;
    page->too_long = units;
    return UNITS;
}

static void flip(struct page *page, unsigned at, unsigned units)
{
    for (unsigned count; units; at += count, units -= count) {
        count = units < 64 - at % 64 ? units : 64 - at % 64;
        page->taken[at / 64] ^= UINT64_MAX >> (64 - count) << at % 64;
    }
}

static CUresult take_pages(struct device *device, uint64_t bytes, struct range *range)
{
    CHECK(books_charge(device, PAGES, bytes));
    *range = range_take(bytes);
    if (!range->start)
        books_refund(device, PAGES, bytes);
    return range->start ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult place_small(struct block *block)
{
    unsigned units = round_up(block->bytes, UNIT) / UNIT, at = 0;
    struct page *page = with_room[block->device->ordinal];

    while (page && (page->context != block->context || (at = find_run(page, units)) == UNITS))
        page = page->next;
    if (!page) {
        struct range range;
        CHECK(take_pages(block->device, SIM_PAGE, &range));
        page = object_new(&page_class);
        page->range = range;
        page->context = block->context;
        page->free_units = UNITS;
        page->too_long = UNITS + 1;
        table_put(&shared_pages, range.start, page);
        list(page);
        at = 0;
    }
    flip(page, at, units);
    if (!(page->free_units -= units))
        unlist(page);
    block->range.start = page->range.start + (uint64_t)at * UNIT;
    return CUDA_SUCCESS;
}

CUresult pages_place(struct block *block)
{
    REQUIRE(block->bytes <= 1ULL << MAX_ORDER, OUT_OF_MEMORY);
    if (block->bytes <= LARGEST_SHARED)
        return place_small(block);
    return take_pages(block->device, round_up(block->bytes, SIM_PAGE), &block->range);
}

void pages_vacate(const struct block *block)
{
    if (block->bytes > LARGEST_SHARED) {
        books_refund(block->device, PAGES, round_up(block->bytes, SIM_PAGE));
        return;
    }
    struct page *page = table_get(&shared_pages, block->range.start / SIM_PAGE * SIM_PAGE);
    unsigned units = round_up(block->bytes, UNIT) / UNIT;

    flip(page, block->range.start % SIM_PAGE / UNIT, units);
    if (page->free_units)
        unlist(page);
    page->too_long = UNITS + 1;
    if ((page->free_units += units) < UNITS) {
        list(page);
        return;
    }
    books_refund(block->device, PAGES, SIM_PAGE);
    table_remove(&shared_pages, page->range.start);
    range_give_back(page->range);
    object_delete(page);
}

struct block *pages_block_before(CUdeviceptr address)
{
    uint64_t start = address / SIM_PAGE * SIM_PAGE;
    struct block *block = NULL;

    if (table_get(&shared_pages, start))
        for (uint64_t at = address / UNIT * UNIT; !block && at >= start; at -= UNIT)
            block = block_at(at);
    return block;
}
