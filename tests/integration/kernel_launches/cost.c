/* Prints the nanoseconds that a launch takes, through a look-up and then linked. */
#include "tests/support/case.h"
#include "tracker/base/os.h"

enum {
    ROUNDS = 50,
    LAUNCHES = 200000
};

static double best_of_rounds(__typeof__(cuLaunchKernel) *volatile launch)
{
    uint64_t best = UINT64_MAX;

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_now(), taken;

        for (int i = 0; i < LAUNCHES; i++)
            launch(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
        taken = clock_now() - start;
        best = taken < best ? taken : best;
    }
    return (double)best / LAUNCHES;
}

int main(void)
{
    printf("%f\n", best_of_rounds((__typeof__(cuLaunchKernel) *)driver_symbol("cuLaunchKernel")));
    printf("%f\n", best_of_rounds(cuLaunchKernel));
    return 0;
}
