/* Searches for a size that fits, and failures that look like one. */
#include <pthread.h>
#include <unistd.h>

#include "tests/support/case.h"

#define GiB (1024 * MiB)

static CUcontext context;
static pthread_barrier_t barrier;

static void launch(void)
{
    CUmodule module;
    CUfunction function;

    OK(cuModuleLoadData(&module, "image"));
    OK(cuModuleGetFunction(&function, module, "work"));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

static void act(const char *word)
{
    if (!strcmp(word, "launch"))
        launch();
    else if (!strcmp(word, "wait"))
        OK(cuCtxSynchronize());
    else if (!strncmp(word, "sleep", 5))
        sleep((unsigned)strtoul(word + 5, NULL, 10));
    else if (!strcmp(word, "exit"))
        exit(1);
    else if (!strcmp(word, "_exit"))
        _exit(1);
    else if (!strcmp(word, "quick_exit"))
        quick_exit(1);
    else if (!strcmp(word, "abort"))
        abort();
    else
        REQUIRE(!"a known word");
}

/* The argument is the program. "5" asks for 5 GiB from one line, "b5" from a second, "c5" from a
 * third and "L5" through a vendor's library. "free" frees the latest block that is left. */
static void does(void)
{
    int (*through_library)(size_t) = symbol_in(getenv("LIBRARY"), "keep");
    static char words[4096];
    CUdeviceptr blocks[64];
    size_t count = 0;

    use_device(0);
    snprintf(words, sizeof words, "%s", case_argument);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
        size_t bytes = (size_t)(strtod(word + (*word > '9'), NULL) * GiB);

        if (!strcmp(word, "free"))
            OK(count ? cuMemFree(blocks[--count]) : CUDA_ERROR_INVALID_VALUE);
        else if (!bytes)
            act(word);
        else if (*word == 'L')
            through_library(bytes);
        else if (*word == 'b') /* NOLINTNEXTLINE(bugprone-branch-clone): each line is a site */
            count += !cuMemAlloc(&blocks[count], bytes);
        else if (*word == 'c')
            count += !cuMemAlloc(&blocks[count], bytes);
        else
            count += !cuMemAlloc(&blocks[count], bytes);
    }
}

/* All are refused each size before any asks for the next. With `gives_up` it never fits. */
static void *halve_in_step(void *gives_up)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    CUdeviceptr block;

    OK(cuCtxSetCurrent(context));
    for (size_t bytes = 80 * GiB; bytes >= (gives_up ? 20 : 10) * GiB; bytes /= 2) {
        pthread_barrier_wait(&barrier);
        pthread_mutex_lock(&turn);
        if (!cuMemAlloc(&block, bytes))
            OK(cuMemFree(block));
        pthread_mutex_unlock(&turn);
    }
    if (gives_up)
        pthread_barrier_wait(&barrier);
    return NULL;
}

/* The argument is how many threads, and how many of them give up. */
static void threads(void)
{
    char *rest;
    unsigned count = (unsigned)strtoul(case_argument, &rest, 10);
    pthread_t all[128];

    context = use_device(0);
    OK(pthread_barrier_init(&barrier, NULL, count));
    for (unsigned i = 0; i < count; i++)
        OK(pthread_create(&all[i], NULL, halve_in_step, i < strtoul(rest, NULL, 10) ? all : NULL));
    for (unsigned i = 0; i < count; i++)
        OK(pthread_join(all[i], NULL));
}

static void *fail_once(void *unused)
{
    CUdeviceptr block;

    OK(cuCtxSetCurrent(context));
    EXPECT(cuMemAlloc(&block, 20 * GiB), CUDA_ERROR_OUT_OF_MEMORY);
    return unused;
}

static void many_threads_fail(void)
{
    CUdeviceptr block;
    pthread_t thread;

    context = use_device(0);
    for (int i = 0; i < 1000; i++)
        OK(pthread_create(&thread, NULL, fail_once, NULL) || pthread_join(thread, NULL));
    EXPECT(cuMemAlloc(&block, 30 * GiB), CUDA_ERROR_OUT_OF_MEMORY);
}

MAIN(CASE(does), CASE(threads), CASE(many_threads_fail))
