/* Jobs that run out of memory for one reason each. The argument is the program. */
#include <signal.h>
#include <unistd.h>

#include "tests/support/case.h"

static CUfunction kernel;

static bool try_for(size_t mebibytes)
{
    CUdeviceptr block;

    return !cuMemAlloc(&block, mebibytes * MiB);
}

static void load_weights(size_t mebibytes)
{
    for (int layer = 0; layer < 8; layer++)
        allocate(mebibytes * MiB / 8);
}

static void work(size_t rounds)
{
    while (rounds--) {
        CUdeviceptr scratch = allocate(64 * MiB);

        OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
        OK(cuMemFree(scratch));
    }
}

static void keep_results(size_t mebibytes, bool keeps)
{
    CUdeviceptr result;

    for (int round = 0; round < 200; round++) {
        work(1);
        if (cuMemAlloc(&result, mebibytes * MiB))
            exit(1);
        if (!keeps)
            OK(cuMemFree(result));
    }
}

/* Each depth is a site of its own. */
static void fail_at_depth(size_t depth, size_t mebibytes) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        fail_at_depth(depth - 1, mebibytes);
    else
        REQUIRE(!try_for(mebibytes));
}

/* A request too large for the card, and one that is served, again and again. */
static void serve(size_t requests, useconds_t pause)
{
    for (size_t i = 0; i < requests; i++) {
        REQUIRE(!try_for(20000 + i % 7));
        work(1);
        usleep(pause);
    }
}

static void act(const char *word, size_t number)
{
    if (!strcmp(word, "weights")) {
        load_weights(number);
    } else if (!strcmp(word, "ask")) {
        puts(try_for(number) ? "granted" : "refused");
    } else if (!strcmp(word, "work")) {
        work(number);
    } else if (!strcmp(word, "keep") || !strcmp(word, "use")) {
        keep_results(number, *word == 'k');
    } else if (!strcmp(word, "small")) {
        while (number--)
            allocate(4096);
    } else if (!strcmp(word, "launch")) {
        while (number--)
            OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    } else if (!strcmp(word, "sites")) {
        for (size_t depth = 0; depth < number; depth++, work(20))
            fail_at_depth(depth, 30000 + (depth * 7 % number));
    } else if (!strcmp(word, "serve") || !strcmp(word, "trickle")) {
        serve(number, *word == 's' ? 0 : 50000);
    } else if (!strcmp(word, "sleep")) {
        sleep((unsigned)number);
    } else if (!strcmp(word, "kill")) {
        raise(SIGKILL);
    } else {
        REQUIRE(!strcmp(word, "exit"));
        exit((int)number);
    }
}

/* "weights:8000 ask:9000 exit:1" */
static void does(void)
{
    static char words[4096];
    CUmodule module;

    use_device(0);
    OK(cuModuleLoadData(&module, "image"));
    OK(cuModuleGetFunction(&kernel, module, "work"));
    snprintf(words, sizeof words, "%s", case_argument);
    for (char *word = strtok(words, ": "); word; word = strtok(NULL, ": "))
        act(word, strtoul(strtok(NULL, " "), NULL, 10));
}

MAIN(CASE(does))
