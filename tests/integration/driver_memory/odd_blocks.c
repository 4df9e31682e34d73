/* Blocks that do not fill the driver's pages. */
#include <unistd.h>

#include "tests/support/case.h"

static size_t taken(void)
{
    size_t available, total;

    OK(cuMemGetInfo(&available, &total));
    return total - available;
}

static void await_sample(void)
{
    __typeof__(sim_nvml_read_log) *read_log = symbol_in("libnvidia-ml.so.1", "sim_nvml_read_log");

    while (read_log().last_resident != taken())
        usleep(1000);
}

/* The argument is a list of steps: SIZExCOUNT allocates, -N frees the Nth block, `sample` waits for
 * one, and `spin` overflows a small trace. It prints what the blocks take of the device. */
static void script(void)
{
    static CUdeviceptr blocks[4096];
    char *steps = strdupa(case_argument);
    size_t made = 0, size, count, before;

    use_device(0);
    before = taken();
    for (char *word; (word = strsep(&steps, " "));) {
        if (sscanf(word, "-%zu", &count) == 1) {
            OK(cuMemFree(blocks[count]));
        } else if (sscanf(word, "%zux%zu", &size, &count) == 2) {
            while (count--)
                blocks[made++] = allocate(size);
        } else if (!strcmp(word, "spin")) {
            for (int i = 0; i < 50000; i++)
                OK(cuMemFree(allocate(1)));
        } else {
            await_sample();
        }
    }
    printf("%zu\n", taken() - before);
}

/* Prints how many blocks of the argument's size fit. */
static void fill(void)
{
    CUdeviceptr block;
    int count = 0;

    use_device(0);
    while (cuMemAlloc(&block, strtoul(case_argument, NULL, 10)) == CUDA_SUCCESS)
        count++;
    printf("%d\n", count);
}

static void other_kinds(void)
{
    CUdeviceptr managed;
    void *pinned;

    use_device(0);
    allocate_async(MiB + 1, new_stream());
    OK(cuMemAllocManaged(&managed, MiB + 1, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAllocHost(&pinned, MiB + 1));
    new_handle(2 * MiB, on_device(0));
}

/* The argument is a seed. Two devices, and a reset of one half way. */
static void at_random(void)
{
    CUdeviceptr blocks[2][300] = {{0}};
    CUcontext contexts[] = {use_device(0), use_device(1)};
    size_t pitch;

    srandom((unsigned)strtoul(case_argument, NULL, 10));
    for (int i = 0; i < 20000; i++) {
        long device = random() % 2;
        CUdeviceptr *block = &blocks[device][random() % 300];
        size_t size = 1 + (size_t)random() % ((size_t)256 << random() % 17);

        OK(cuCtxSetCurrent(contexts[device]));
        if (*block) {
            OK(cuMemFree(*block));
            *block = 0;
        } else if (i % 10) {
            *block = allocate(size);
        } else {
            OK(cuMemAllocPitch(block, &pitch, size, 3, 4));
        }
        if (i == 10000) {
            OK(cuDevicePrimaryCtxReset(1));
            memset(blocks[1], 0, sizeof blocks[1]);
            contexts[1] = use_device(1);
        }
    }
}

MAIN(CASE(script), CASE(fill), CASE(other_kinds), CASE(at_random))
