#include "tests/unit/unit.h"
#include "tracker/base/table.h"

enum {
    MOST_KEYS = 600,
    TAGS = 3
};

static void behaves_as_an_array(void)
{
    uint32_t values[MOST_KEYS][TAGS] = {{0}};
    uint64_t keys = 1 + random_below(MOST_KEYS), shift = random_below(50), count = 0;
    struct table table = {0};

    for (unsigned step = 0; step < 20000; step++) {
        uint64_t key = random_below(keys);
        uint32_t tag = random_below(TAGS), *value = &values[key][tag];

        expect_equal(table_get(&table, key << shift, tag), *value);
        count -= *value != 0;
        *value = one_in(3) ? 0 : step + 1;
        count += *value != 0;
        if (*value)
            expect(table_put(&table, key << shift, tag, *value));
        else
            table_remove(&table, key << shift, tag);
        expect_equal(table.count, count);
    }
    table_free(&table);
    expect_equal(table_get(&table, 0, 0), 0);
}

START_TEST(matches_a_plain_array)
{
    for_seeds(40, behaves_as_an_array);
}
END_TEST

SUITE("table", matches_a_plain_array)
