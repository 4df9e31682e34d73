#include "tracker/ledger/totals/driver_pages.h"

#include <string.h>

bool pages_are_known_for(const char *backend)
{
    registry_each (name, paged_backends) {
        if (backend && !strcmp(backend, **name))
            return true;
    }
    return false;
}

/* Blocks overlap while a free is late, so a page can be more than full. */
static uint64_t spare_in_page(uint32_t filled)
{
    return filled && filled < DRIVER_PAGE ? DRIVER_PAGE - filled : 0;
}

static void fill(struct pages *pages, uint64_t address, uint32_t change)
{
    uint64_t page = address / DRIVER_PAGE;
    struct table_slot *slot = pages->filled.count ? table_probe(&pages->filled, page, 0) : NULL;
    uint32_t before = slot ? slot->value : 0, after = before + change;

    pages->spare += spare_in_page(after) - spare_in_page(before);
    if (!before)
        pages->are_known &= table_put(&pages->filled, page, 0, after);
    else if (after)
        slot->value = after;
    else
        table_remove_slot(&pages->filled, slot);
}

void pages_move(struct pages *pages, uint64_t address, uint64_t size, int sign)
{
    uint64_t to_boundary = -address % DRIVER_PAGE;
    uint32_t head = (uint32_t)(size < to_boundary ? size : to_boundary);
    uint32_t tail = (uint32_t)((size - head) % DRIVER_PAGE);

    if (head)
        fill(pages, address, head * (uint32_t)sign);
    if (tail)
        fill(pages, address + size - 1, tail * (uint32_t)sign);
}
