/* Each case plants one fault in a function named for it, or looks like one and is none. */
#include <signal.h>
#include <unistd.h>

#include "tests/support/case.h"

#define GiB (1024 * MiB)

static CUdeviceptr hog(void)
{
    return allocate(10 * GiB);
}

static void ask_too_much(size_t bytes)
{
    CUdeviceptr address;

    EXPECT(cuMemAlloc(&address, bytes), CUDA_ERROR_OUT_OF_MEMORY);
}

static void out_of_memory(void)
{
    CUdeviceptr held;

    use_device(0);
    held = hog();
    for (size_t i = 0; i < 10000; i++)
        ask_too_much(7 * GiB + i * 512);
    OK(cuMemFree(held));
}

static void recovers(void)
{
    CUdeviceptr held;

    use_device(0);
    held = hog();
    ask_too_much(7 * GiB);
    OK(cuMemFree(held));
    OK(cuMemFree(allocate(7 * GiB)));
}

static void hangs_after_failing(void)
{
    use_device(0);
    ask_too_much(MORE_THAN_ANY_DEVICE);
    sleep(3);
    raise(SIGKILL);
}

static void recovers_again_and_again(void)
{
    use_device(0);
    for (int i = 0; i < 40; i++) {
        CUdeviceptr held = hog();

        ask_too_much(7 * GiB);
        usleep(20 * 1000);
        OK(cuMemFree(held));
        OK(cuMemFree(allocate(7 * GiB)));
    }
}

static void fails_on_two_lines(void)
{
    use_device(0);
    ask_too_much(MORE_THAN_ANY_DEVICE);
    ask_too_much(MORE_THAN_ANY_DEVICE);
}

static void loads_and_unloads(void)
{
    CUdeviceptr weights[200];

    use_device(0);
    for (size_t i = 0; i < COUNT(weights); i++)
        weights[i] = allocate(2 * MiB);
    for (size_t i = 0; i < COUNT(weights); i++)
        OK(cuMemFree(weights[i]));
}

static void crowded_out(void)
{
    use_device(0);
    ask_too_much(7 * GiB);
}

static void first_free(CUdeviceptr address)
{
    OK(cuMemFree(address));
}

static void wrong_free(CUdeviceptr address)
{
    EXPECT(cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
}

static void double_free(void)
{
    CUdeviceptr address;

    use_device(0);
    address = hog();
    first_free(address);
    for (int i = 0; i < 3; i++)
        wrong_free(address);
}

static void wild_frees(void)
{
    CUdeviceptr address;

    use_device(0);
    address = hog();
    wrong_free(address + 256);
    wrong_free(4096);
    OK(cuMemFree(address));
}

static void frees_memory_that_is_not_ours(void)
{
    static char page[4096] __attribute__((aligned(4096)));

    use_device(0);
    OK(cuMemHostRegister(page, sizeof page, 0));
    wrong_free((uintptr_t)page);
    OK(cuMemHostUnregister(page));
}

static void forget_to_free(void)
{
    for (int i = 0; i < 3; i++)
        allocate(2 * MiB);
}

static void leaks(void)
{
    use_device(0);
    forget_to_free();
    OK(cuMemFree(hog()));
}

static void churns(void)
{
    use_device(0);
    for (long i = strtol(case_argument, NULL, 10); i > 0; i--)
        OK(cuMemFree(allocate(2 * MiB)));
}

MAIN(CASE(recovers_again_and_again), CASE(fails_on_two_lines), CASE(loads_and_unloads),
     CASE(out_of_memory), CASE(recovers), CASE(hangs_after_failing), CASE(crowded_out),
     CASE(double_free), CASE(wild_frees), CASE(frees_memory_that_is_not_ours), CASE(leaks),
     CASE(churns))
