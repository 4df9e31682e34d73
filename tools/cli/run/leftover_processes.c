#include "tools/cli/run/leftover_processes.h"

#include <string.h>
#include <sys/utsname.h>

#include "tools/common/fail.h"
#include "tracker/base/os.h"
#include "tracker/trace/reader/process_alive.h"
#include "tracker/trace/reader/reader.h"

/* A little more than the library takes for a last report. */
#define LONGEST_WAIT (3 * SECOND)

/* One on another machine is not ours to wait for. */
static bool is_still_running(const struct process *process)
{
    struct utsname system;

    return process->pid > 0 && !uname(&system) && !strcmp(system.nodename, process->host) &&
           process_seems_alive(process);
}

/* False if it runs on. A trace's first chunk says whose it is. */
static bool await_writer(const char *path, struct timeout *timeout)
{
    struct trace *trace = or_die(trace_open(path, TRACE_WHOLE));
    struct report report = {0};
    bool runs;

    while (!report.process.pid && trace_advance(trace) == TRACE_MORE) {
        report_free(&report);
        trace_report(trace, &report);
    }
    while ((runs = is_still_running(&report.process)) && timeout_remains(timeout))
        nap(10 * MILLISECOND);
    report_free(&report);
    trace_close(trace);
    return !runs;
}

bool leftover_processes_await(const struct trace_list *traces)
{
    struct timeout timeout = timeout_of(LONGEST_WAIT);
    bool all_ended = true;

    for (size_t i = 0; i < traces->count; i++)
        all_ended &= await_writer(traces->paths[i], &timeout);
    return all_ended;
}
