/* Runs a command, then prints its CPU seconds, wall seconds and peak KiB on standard error.
 * A child's peak starts at its parent's, so the parent has to be smaller than Python. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracker/base/os.h"

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    uint64_t start = clock_now();
    struct rusage usage;
    pid_t child;
    int status;

    if (argc < 2)
        errx(2, "usage: measure COMMAND...");
    if (!(child = fork()))
        execv(argv[1], argv + 1);
    if (child <= 0 || wait4(child, &status, 0, &usage) < 0)
        err(EXIT_FAILURE, "%s", argv[1]);
    fprintf(stderr, "%f %f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime),
            (double)(clock_now() - start) / SECOND, usage.ru_maxrss);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
