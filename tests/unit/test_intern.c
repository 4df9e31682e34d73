#include <string.h>

#include "tests/unit/unit.h"
#include "tracker/base/intern.h"

enum {
    WORDS = 5000
};

static struct intern intern;

static bool holds(uint32_t id, const void *data, size_t length)
{
    size_t stored;
    const char *bytes = intern_get(&intern, id, &stored);

    return bytes && (uintptr_t)bytes % 8 == 0 && stored == length && !memcmp(bytes, data, length) &&
           !bytes[length];
}

START_TEST(tells_apart_strings_that_differ_only_in_length)
{
    static const char zeros[1 << 20];
    static const size_t lengths[] = {0, 1, 7, 8, 9, sizeof zeros};

    for (uint32_t i = 0; i < COUNT_OF(lengths); i++) {
        expect_equal(intern_find(&intern, zeros, lengths[i]), 0);
        expect(!intern_get(&intern, i + 1, NULL));
        expect_equal(intern_add(&intern, zeros, lengths[i], SIZE_MAX), i + 1);
        expect(holds(i + 1, zeros, lengths[i]));
    }
    expect(!intern_get(&intern, 0, NULL));
    intern_free(&intern);
    expect_equal(intern_find(&intern, zeros, 1), 0);
}
END_TEST

static uint32_t ids[CREW][WORDS];
static _Atomic unsigned mistakes;

static void add_every_word(unsigned number)
{
    for (uint64_t i = 0; i < WORDS; i++) {
        uint64_t word = (i + number / 2 * 1000) % WORDS, other = word * 7 % WORDS;
        uint32_t found = intern_find(&intern, &other, sizeof other);

        ids[number][word] = intern_add(&intern, &word, sizeof word, SIZE_MAX);
        if (!holds(ids[number][word], &word, sizeof word) ||
            (found && !holds(found, &other, sizeof other)))
            mistakes++;
    }
}

START_TEST(threads_agree_on_every_id)
{
    struct crew crew;

    crew_start(&crew, add_every_word);
    crew_join(&crew);
    expect_equal(mistakes, 0);
    expect_equal(intern.count, WORDS);
    for (unsigned number = 1; number < CREW; number++)
        expect(!memcmp(ids[number], ids[0], sizeof ids[0]));
}
END_TEST

START_TEST(stops_at_the_limit_and_keeps_what_it_has)
{
    const size_t limit = 1 << 20;
    uint64_t added = 0;

    while (added < limit && intern_add(&intern, &added, sizeof added, limit))
        added++;
    expect(added > 0 && added < limit / sizeof added);
    expect(intern.bytes <= limit);
    expect_equal(intern_find(&intern, &added, sizeof added), 0);
    for (uint64_t word = 0; word < added; word++)
        expect_equal(intern_add(&intern, &word, sizeof word, limit), word + 1);
}
END_TEST

SUITE("intern", tells_apart_strings_that_differ_only_in_length, threads_agree_on_every_id,
      stops_at_the_limit_and_keeps_what_it_has)
