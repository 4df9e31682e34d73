#include "shim/process/signals/idle_worker.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "shim/core/setup.h"
#include "shim/stacks/python.h"

enum {
    MOST_WORDS_READ = 24, /* the interpreter's options come first */
    TASK_LOOP_LINE = 20,  /* pool.worker calls the initializer at 12 lines in */
    TASK_LINE = 28        /* and a task here, which has no frame if it is written in C */
};

/* A fork server's workers inherit this. */
AT_LOAD static pid_t spawner;

/* Python's multiprocessing, and its derivatives, make a copy by starting the interpreter anew. */
__attribute__((constructor)) static void remember_spawner(int argc, char **argv)
{
    for (int i = 1; i < argc && i < MOST_WORDS_READ && argv[i]; i++) {
        if (!strcmp(argv[i], "--multiprocessing-fork") ||
            (!strcmp(argv[i - 1], "-c") && strstr(argv[i], ".forkserver import main")))
            spawner = getppid();
    }
}

/* What the frames show, up to the one in which multiprocessing started this process. */
struct activity {
    bool is_worker, has_own_code, is_in_run;
};

static bool is_named(const char *ending, const char *name)
{
    const char *dot = strrchr(ending, '.');

    return !strcmp(dot ? dot + 1 : ending, name);
}

static bool is_start_of_worker(const struct python_endings *frame, void *argument)
{
    struct activity *activity = argument;
    bool is_library =
        strstr(frame->file, "/multiprocessing/") || strstr(frame->file, "/multiprocess/");

    activity->is_worker = is_library && (is_named(frame->function, "_bootstrap") ||
                                         is_named(frame->function, "_launch"));
    if (activity->is_worker)
        return true;
    if (is_library && is_named(frame->function, "worker")) {
        int line = python_line_in_function(frame);

        activity->has_own_code =
            line == TASK_LINE || (activity->has_own_code && line >= TASK_LOOP_LINE);
    }
    activity->has_own_code |= !is_library || strstr(frame->function, "mapstar");
    activity->is_in_run = is_named(frame->function, "run");
    return false;
}

void idle_worker_prepare(void)
{
    if (spawner || process_setup.is_forked)
        python_find();
}

/* A spawned worker has no such frame before its work and after it. */
bool idle_worker_is_dismissed(pid_t sender)
{
    struct activity activity = {0};

    if (sender <= 0 || !(sender == spawner || (process_setup.is_forked && sender == getppid())) ||
        syscall(SYS_gettid) != getpid() ||
        !python_search_interrupted(is_start_of_worker, &activity))
        return false;
    return activity.is_worker ? !(activity.is_in_run && activity.has_own_code) : sender == spawner;
}
