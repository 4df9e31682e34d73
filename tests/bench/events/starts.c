/* `starts PRELOAD...` starts `true` with each in turn, many times over, and prints the median
 * microseconds of each. */
#include <spawn.h>
#include <sys/wait.h>

#include "tests/support/case.h"
#include "tracker/base/os.h"

enum {
    ROUNDS = 200,
    MOST_PRELOADS = 8
};

static uint64_t start_true(const char *preload)
{
    char variable[4096];
    uint64_t start;
    pid_t child;
    int status;

    snprintf(variable, sizeof variable, "LD_PRELOAD=%s", preload);
    start = clock_now();
    OK(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL},
                   (char *[]){variable, "MEMTRACK_OUTPUT=output", NULL}));
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    return clock_now() - start;
}

static int by_value(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;

    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    static uint64_t times[MOST_PRELOADS][ROUNDS];

    REQUIRE(argc <= MOST_PRELOADS);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 1; i < argc; i++)
            times[i][round] = start_true(argv[i]);
    }
    for (int i = 1; i < argc; i++) {
        uint64_t *sorted = times[i];

        qsort(sorted, ROUNDS, sizeof *sorted, by_value);
        printf("%f\n", (double)sorted[ROUNDS >> 1] / 1000);
    }
    return 0;
}
