#include <stdlib.h>
#include <string.h>

#include "tests/unit/unit.h"
#include "tracker/base/sort.h"

static size_t width;

static int by_bytes(const void *first, const void *second)
{
    return memcmp(first, second, width);
}

static void sorts_as_qsort_does(void)
{
    static unsigned char ours[1 << 15], theirs[sizeof ours];
    size_t count = random_below(one_in(2) ? 5 : 100), variety = 1 + random_below(256);

    width = 1 + random_below(one_in(2) ? 9 : 300);
    for (size_t i = 0; i < sizeof ours; i++)
        ours[i] = theirs[i] = random_below(variety);
    sort(ours, count, width, by_bytes);
    qsort(theirs, count, width, by_bytes);
    expect(!memcmp(ours, theirs, sizeof ours));
}

static void finds_the_first_as_qsort_does(void)
{
    static unsigned char ours[1 << 12], theirs[sizeof ours];
    size_t count = random_below(100), first = random_below(110);

    width = 1 + random_below(9);
    for (size_t i = 0; i < sizeof ours; i++)
        ours[i] = theirs[i] = random_below(256);
    sort_first(ours, count, first, width, by_bytes);
    qsort(theirs, count, width, by_bytes);
    expect(!memcmp(ours, theirs, (first < count ? first : count) * width));
    qsort(ours, count, width, by_bytes);
    expect(!memcmp(ours, theirs, sizeof ours));
}

START_TEST(matches_qsort)
{
    for_seeds(200, sorts_as_qsort_does);
    for_seeds(200, finds_the_first_as_qsort_does);
}
END_TEST

SUITE("sort", matches_qsort)
