#include "tracker/trace/reader/process_alive.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tracker/trace/format.h"

enum {
    STATE_FIELD = 3,
    START_FIELD = 22
};

/* False for a zombie, and for a younger process that has been given the same pid. */
static bool runs_here(const struct process *process)
{
    char path[32], line[1024] = "", *field;
    uint64_t booted = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME), ticks;
    FILE *file;

    snprintf(path, sizeof path, "/proc/%d/stat", process->pid);
    if (!(file = fopen(path, "re")))
        return !kill(process->pid, 0) || errno == EPERM;
    field = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    if (!field || !field[1] || field[2] == 'Z' || field[2] == 'X')
        return false;
    for (int number = STATE_FIELD; field && number <= START_FIELD; number++)
        field = strchr(field + 1, ' ');
    ticks = field ? strtoull(field, NULL, 10) : 0;
    return booted + ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) <= process->started + SECOND;
}

bool process_seems_alive(const struct process *process)
{
    struct utsname system;

    if (process->pid > 0 && !uname(&system) && !strcmp(system.nodename, process->host))
        return runs_here(process);
    return process->started + process->duration + 4 * TICK_INTERVAL > clock_read(CLOCK_REALTIME);
}
