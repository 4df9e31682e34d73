/* Jobs that end, fork or shut NVML down while memtrack is inside it. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/integration/nvml/watched.h"

enum {
    STATUS = 7
};

static unsigned call(const char *name)
{
    return ((unsigned (*)(void))symbol_in(NVML, name))();
}

/* The argument says which call is to have begun. */
static void begin(void)
{
    bool is_init = strcmp(case_argument, "init") == 0;

    use_device(0);
    allocate(64 * MiB);
    while (!(is_init ? SIM_NVML(sim_nvml_init_has_begun)() : nvml_log().listings))
        usleep(1000);
}

static void returns(void)
{
    begin();
}

static void exits(void)
{
    begin();
    exit(STATUS);
}

static void *exit_now(void *unused)
{
    exit(STATUS);
    return unused;
}

static void thread_exits(void)
{
    pthread_t thread;

    begin();
    OK(pthread_create(&thread, NULL, exit_now, NULL));
    pthread_join(thread, NULL);
}

static void last_thread_ends(void)
{
    begin();
    pthread_exit(NULL);
}

static void exits_quickly(void)
{
    begin();
    quick_exit(STATUS);
}

static void execs(void)
{
    begin();
    execl("/bin/sh", "sh", "-c", "exit 7", (char *)NULL);
}

/* A child that asks NVML itself hangs if it inherited NVML's lock. */
static void fork_child(bool asks)
{
    int status;
    pid_t child;

    begin();
    if ((child = fork()) == 0 && asks) {
        int (*list)(void *, unsigned *, void *) = (int (*)(void *, unsigned *, void *))symbol_in(
            NVML, "nvmlDeviceGetComputeRunningProcesses_v2");
        list(NULL, &(unsigned){0}, NULL);
    }
    if (child == 0)
        exit(EXIT_SUCCESS);
    EXPECT(waitpid(child, &status, 0), child);
    OK(status);
}

static void forks(void)
{
    fork_child(false);
}

static void child_asks(void)
{
    fork_child(true);
}

static void shuts_down_twice(void)
{
    void *library;

    begin();
    library = dlopen(NVML, RTLD_NOW);
    OK(call("nvmlInit_v2"));
    OK(call("nvmlShutdown"));
    call("nvmlShutdown");
    OK(dlclose(library));
}

/* Between two queries, until NVML has no user left; later ones must be answered all the same. */
static void shuts_down_for_good(void)
{
    size_t available, total;
    void *pinned;

    begin();
    SIM_NVML(sim_nvml_pause)();
    while (!call("nvmlShutdown"))
        continue;
    allocate(64 * MiB);
    SIM_NVML(sim_nvml_resume)();
    OK(cuMemGetInfo(&available, &total));
    for (; nvml_log().last_resident != total - available; usleep(10000)) {
        OK(cuMemAllocHost(&pinned, 1));
        OK(cuMemFreeHost(pinned));
    }
}

MAIN(CASE(returns), CASE(exits), CASE(thread_exits), CASE(last_thread_ends), CASE(exits_quickly),
     CASE(execs), CASE(forks), CASE(child_asks), CASE(shuts_down_twice), CASE(shuts_down_for_good))
