#include "shim/process/signals/stuck_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/process/signals/dispositions.h"
#include "tracker/base/fatal_signals.h"

static bool is_stuck_with(int folder, const char *thread, int number)
{
    char path[sizeof((struct dirent64 *)0)->d_name + sizeof "/status"], text[8192] = "", *mask;
    int descriptor;

    snprintf(path, sizeof path, "%s/status", thread);
    if ((descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC)) < 0)
        return false;
    mask = read(descriptor, text, sizeof text - 1) > 0 ? strstr(text, "\nSigBlk:") : NULL;
    close(descriptor);
    return mask && strstr(text, "\nState:\tD") &&
           !(strtoull(mask + strlen("\nSigBlk:"), NULL, 16) >> (number - 1) & 1);
}

/* A signal also waits when the host blocks it, to read it later. */
static bool has_stuck_thread(int number)
{
    int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[4096];
    bool found = false;
    long length;

    if (folder < 0)
        return false;
    while (!found && (length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; !found && at < length;) {
            const struct dirent64 *entry = (struct dirent64 *)(entries + at);

            found = *entry->d_name != '.' && is_stuck_with(folder, entry->d_name, number);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return found;
}

int stuck_threads_take_signal(void)
{
    static sigset_t before;
    sigset_t earlier = before, only;

    sigpending(&before);
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        if (!sigismember(&before, number) || !sigismember(&earlier, number) ||
            !dispositions_is_ours(number) || !has_stuck_thread(number))
            continue;
        sigemptyset(&only);
        sigaddset(&only, number);
        if (sigtimedwait(&only, NULL, &(struct timespec){0}) == number)
            return number;
    }
    return 0;
}
