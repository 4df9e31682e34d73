/* Does as its arguments say, each a word and a number: `job device 1 weights 40 nap 200`. */
#include <signal.h>
#include <unistd.h>

#include "tests/support/case.h"

static CUdeviceptr latest;

#ifdef MOVED
#line 1000
#endif

static void device(size_t ordinal)
{
    use_device((int)ordinal);
}

static void peek(size_t ordinal)
{
    CUcontext context = NULL;

    OK(cuDevicePrimaryCtxRetain(&context, (int)ordinal)); /* site: peek */
}

static void weights(size_t mebibytes)
{
    OK(cuMemAlloc(&latest, mebibytes * MiB)); /* site: weights */
}

static void batch(size_t mebibytes)
{
    OK(cuMemAlloc(&latest, mebibytes * MiB)); /* site: batch */
}

static void pair(size_t mebibytes)
{
    OK(cuMemAlloc(&latest, mebibytes * MiB));
    OK(cuMemAlloc(&latest, 10 * MiB));
}

static void release(size_t unused)
{
    (void)unused;
    OK(cuMemFree(latest));
}

static void churn(size_t times)
{
    while (times--)
        OK(cuMemFree(allocate(MiB)));
}

/* Starts a trace, yet makes no context and takes no memory. */
static void empty_pool(size_t ordinal)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = on_device((int)ordinal)};
    CUmemoryPool pool = NULL;

    OK(cuInit(0));
    OK(cuMemPoolCreate(&pool, &properties));
}

static void nap(size_t milliseconds)
{
    usleep(milliseconds * 1000);
}

static void refused(size_t mebibytes)
{
    CUdeviceptr address = 0;

    REQUIRE(cuMemAlloc(&address, mebibytes * MiB) == CUDA_ERROR_OUT_OF_MEMORY);
}

/* Says its number, and waits for a line. */
static void meet(size_t number)
{
    printf("%zu\n", number);
    fflush(stdout);
    getchar();
}

static void signal_self(size_t number)
{
    raise((int)number);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *word;
        void (*run)(size_t);
    } actions[] = {CASE(device),      CASE(peek),       CASE(weights), CASE(batch),
                   CASE(pair),        CASE(release),    CASE(churn),   CASE(nap),
                   CASE(signal_self), CASE(empty_pool), CASE(refused), CASE(meet)};

    for (int i = 1; i + 1 < argc; i += 2) {
        size_t found = 0;

        while (found < COUNT(actions) && strcmp(actions[found].word, argv[i]) != 0)
            found++;
        REQUIRE(found < COUNT(actions));
        actions[found].run(strtoul(argv[i + 1], NULL, 10));
    }
    return 0;
}
