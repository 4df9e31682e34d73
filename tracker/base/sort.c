#include "tracker/base/sort.h"

#include <string.h>

struct heap {
    char *items;
    size_t size;
    int (*compare)(const void *, const void *);
};

static char *item(const struct heap *heap, size_t index)
{
    return heap->items + index * heap->size;
}

static void swap(const struct heap *heap, size_t first, size_t second)
{
    char *a = item(heap, first), *b = item(heap, second), piece[64];

    for (size_t done = 0; done < heap->size; done += sizeof piece) {
        size_t length = heap->size - done < sizeof piece ? heap->size - done : sizeof piece;

        memcpy(piece, a + done, length);
        memcpy(a + done, b + done, length);
        memcpy(b + done, piece, length);
    }
}

static void sift_down(const struct heap *heap, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && heap->compare(item(heap, child), item(heap, child + 1)) < 0)
            child++;
        if (heap->compare(item(heap, parent), item(heap, child)) >= 0)
            return;
        swap(heap, parent, child);
    }
}

void sort_first(void *items, size_t count, size_t first, size_t size,
                int (*compare)(const void *, const void *))
{
    const struct heap heap = {items, size, compare};

    first = first < count ? first : count;
    for (size_t parent = first / 2; parent-- > 0;)
        sift_down(&heap, parent, first);
    for (size_t other = first; first && other < count; other++) {
        if (compare(item(&heap, other), item(&heap, 0)) < 0) {
            swap(&heap, 0, other);
            sift_down(&heap, 0, first);
        }
    }
    while (first > 1) {
        swap(&heap, 0, --first);
        sift_down(&heap, 0, first);
    }
}

void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    sort_first(items, count, count, size, compare);
}
