#include "shim/output/employer.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shim/at_load.h"
#include "shim/process.h"

enum {
    MOST_WORDS_READ = 24 /* the interpreter's options come first */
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

/* torch.multiprocessing.spawn ends its ranks when one fails. Unlike a pool's workers, they ask for
 * SIGINT at their parent's death. */
static bool is_spawned_rank(void)
{
    int number = 0;

    return !prctl(PR_GET_PDEATHSIG, &number) && number == SIGINT;
}

bool is_employer(pid_t pid)
{
    return pid > 0 && (pid == spawner || (process_setup.is_forked && pid == getppid())) &&
           !is_spawned_rank();
}
