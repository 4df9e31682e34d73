/* What every suite shares: registration, seeded chance and threads. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <check.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>

#include "tracker/base/memory.h"

/* Suites register themselves, so that a binary runs whichever files it was linked from. */
#define SUITE(name, ...)                                            \
    __attribute__((constructor)) static void register_suite(void)   \
    {                                                               \
        suite_register(name, (const TTest *[]){__VA_ARGS__, NULL}); \
    }
void suite_register(const char *name, const TTest *const *tests);

/* Calls `property` once for each of `count` seeds. */
void for_seeds(unsigned count, void (*property)(void));
uint64_t random_word(void);
uint64_t random_below(uint64_t bound);
bool one_in(uint64_t times);

/* These name the seed, and unlike Check's own make no system call when they pass. */
#define expect(condition) expect_equal(!!(condition), true)
#define expect_equal(actual, expected) \
    expect_equal_at(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(expected))
void expect_equal_at(const char *file, int line, const char *what, uint64_t actual,
                     uint64_t expected);

enum {
    CREW = 6
};
/* Threads that each call `work` with their own number. */
struct crew {
    struct worker {
        pthread_t thread;
        unsigned number;
        void (*work)(unsigned number);
    } workers[CREW];
};
void crew_start(struct crew *crew, void (*work)(unsigned number));
void crew_join(struct crew *crew);

#endif
