/* `lookups NAME` prints the nanoseconds that dlsym takes for it beyond libc's own dlsym. The two
 * take turns in one process, as the look-up itself varies by more than that from run to run. */
#include "tests/support/case.h"
#include "tracker/base/os.h"

enum {
    ROUNDS = 200,
    LOOKUPS = 1000
};

int cublasCreate_v2;

int main(int argc, char **argv)
{
    void *handle = dlopen(NULL, RTLD_NOW);
    __typeof__(dlsym) *volatile ways[] = {symbol_in("libc.so.6", "dlsym"), dlsym};
    uint64_t best[] = {UINT64_MAX, UINT64_MAX};

    REQUIRE(argc == 2 && ways[0] != ways[1]);
    REQUIRE(ways[0](handle, argv[1]) && ways[0](handle, argv[1]) == ways[1](handle, argv[1]));
    for (int round = 0; round < 2 * ROUNDS; round++) {
        uint64_t start = clock_now(), taken;

        for (int i = 0; i < LOOKUPS; i++)
            ways[round % 2](handle, argv[1]);
        taken = clock_now() - start;
        best[round % 2] = taken < best[round % 2] ? taken : best[round % 2];
    }
    printf("%f\n", ((double)best[1] - (double)best[0]) / LOOKUPS);
    return 0;
}
