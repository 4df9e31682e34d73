/* Allocates, then prints the share of a core that the process takes in each of a few rests. */
#include <unistd.h>

#include "tests/support/case.h"
#include "tracker/base/os.h"

enum {
    RESTS = 3,
    REST_SECONDS = 4
};

int main(void)
{
    use_device(0);
    allocate(2 * MiB);
    sleep(2);
    for (int rest = 0; rest < RESTS; rest++) {
        uint64_t before = clock_read(CLOCK_PROCESS_CPUTIME_ID);

        sleep(REST_SECONDS);
        printf("%f\n",
               (double)(clock_read(CLOCK_PROCESS_CPUTIME_ID) - before) / (REST_SECONDS * SECOND));
    }
    return 0;
}
