#include "shim/process/last_thread.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tracker/base/os.h"

#define POLL (50 * MILLISECOND)

enum {
    STATE_FIELD = 3,
    THREADS_FIELD = 20
};

/* How many threads there are beside the main one, which stays as a zombie. -1 when that is not
 * known, or the main thread is still on its way out. */
static long count_threads(void)
{
    char line[1024] = "", *field;
    int descriptor = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return -1;
    field = read(descriptor, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(descriptor);
    if (!field || strncmp(field, ") Z", strlen(") Z")) != 0)
        return -1;
    for (int number = STATE_FIELD; field && number <= THREADS_FIELD; number++)
        field = strchr(field + 1, ' ');
    return field ? strtol(field, NULL, 10) - 1 : -1;
}

static void *watch(void *unused)
{
    sigset_t none;

    for (;; nap(POLL)) {
        struct own_threads before = own_threads();

        if (count_threads() == (long)before.count && own_threads().changes == before.changes)
            break;
    }
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    exit(EXIT_SUCCESS);
    return unused;
}

bool last_thread_watch(void)
{
    pthread_t thread;

    if (access("/proc/self/stat", R_OK) || !thread_start(&thread, "memtrack-last", watch, NULL))
        return false;
    pthread_detach(thread);
    return true;
}
