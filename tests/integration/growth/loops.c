/* Loops that keep a block in each round, and loaders that only look like them. */
#include <unistd.h>

#include "tests/support/case.h"

enum {
    ROUNDS = 10,
    LAYERS = 40
};

static CUfunction kernel;

static void start(void)
{
    CUmodule module;

    use_device(0);
    OK(cuModuleLoadData(&module, "image"));
    OK(cuModuleGetFunction(&kernel, module, "work"));
}

static void launch(void)
{
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

static void use_scratch(void)
{
    OK(cuMemFree(allocate(MiB)));
}

static void rest(void)
{
    usleep(10000);
}

static void keep_blocks(int count, size_t bytes, void (*between)(void))
{
    for (int round = 0; round < count; round++) {
        CUdeviceptr address;

        if (between)
            between();
        if (cuMemAlloc(&address, bytes))
            exit(EXIT_FAILURE);
    }
}

static void rests(void)
{
    start();
    keep_blocks(300, 4 * MiB, rest);
}

static void launches(void)
{
    start();
    keep_blocks(ROUNDS, 120 * MiB, launch);
}

static void uses_scratch(void)
{
    start();
    keep_blocks(ROUNDS, 120 * MiB, use_scratch);
}

static void fills_the_card(void)
{
    start();
    keep_blocks(ROUNDS, 2048 * MiB, launch);
}

static void loads_at_once(void)
{
    start();
    keep_blocks(LAYERS, 64 * MiB, NULL);
}

static void loads_and_launches(void)
{
    start();
    keep_blocks(LAYERS, 64 * MiB, use_scratch);
    for (int i = 0; i < 1000; i++)
        launch();
}

static void loads_and_allocates(void)
{
    start();
    keep_blocks(LAYERS, 64 * MiB, launch);
    for (int i = 0; i < 100; i++)
        use_scratch();
}

static void loads_and_waits(void)
{
    start();
    keep_blocks(LAYERS, 64 * MiB, rest);
    sleep(2);
}

static void loads_and_asks_for_too_much(void)
{
    start();
    keep_blocks(LAYERS, 256 * MiB, rest);
    keep_blocks(1, 8192 * MiB, NULL);
}

static void leaks_and_asks_for_too_much(void)
{
    start();
    keep_blocks(100, 140 * MiB, launch);
    keep_blocks(1, 4096 * MiB, NULL);
}

MAIN(CASE(leaks_and_asks_for_too_much), CASE(rests), CASE(launches), CASE(uses_scratch),
     CASE(fills_the_card), CASE(loads_at_once), CASE(loads_and_launches), CASE(loads_and_allocates),
     CASE(loads_and_waits), CASE(loads_and_asks_for_too_much))
