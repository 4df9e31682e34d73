/* `memtrack doctor`: what would be tracked on this machine, and what not. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/command/command.h"
#include "tools/cli/doctor/probe.h"
#include "tools/cli/doctor/self_test.h"
#include "tools/common/fail.h"
#include "tools/common/library_path.h"
#include "tracker/base/escape.h"
#include "tracker/base/memory.h"
#include "tracker/render/printer.h"
#include "tracker/settings.h"

enum {
    FINDING_COLUMN = 15,
    UUID_LENGTH = 40
};

struct diagnosis {
    struct buffer said;         /* by the check in hand */
    struct buffer missed;       /* a line for each thing */
    const char *library;        /* NULL unless it loads */
    char uuid[UUID_LENGTH + 1]; /* the first device's */
    int devices;
    bool has_nvml, failed;
};

/* Prints the lines beside the subject, and empties them. */
static void print_finding(const char *subject, struct buffer *lines)
{
    struct buffer escaped = {0};
    char *rest = lines->data;

    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (!*line)
            continue;
        buffer_truncate(&escaped, 0);
        escape_terminal(&escaped, line, text_style_for(false).unicode);
        printf("%-*s%s\n", FINDING_COLUMN, subject, buffer_text(&escaped));
        subject = "";
    }
    buffer_free(&escaped);
    buffer_truncate(lines, 0);
}

static void miss_if(struct diagnosis *diagnosis, bool condition, const char *what)
{
    if (condition)
        buffer_format(&diagnosis->missed, "%s\n", what);
}

static void check_library(struct diagnosis *diagnosis)
{
    const char *path = library_path();
    size_t before;

    buffer_format(&diagnosis->said, "%s\n", path ? path : LIBRARY_MISSING);
    before = diagnosis->said.length;
    if (path && probe(probe_preload, path, PROBE_QUICK, &diagnosis->said) &&
        diagnosis->said.length == before)
        diagnosis->library = path;
    if (path)
        buffer_add_text(&diagnosis->said, diagnosis->library ? "loads\n" : "does not load\n");
    miss_if(diagnosis, !diagnosis->library, "Everything, until the library loads: build it again.");
    diagnosis->failed |= !diagnosis->library;
    print_finding("library", &diagnosis->said);
}

static void check_driver(struct diagnosis *diagnosis)
{
    bool works = probe(probe_driver, NULL, PROBE_SLOW, &diagnosis->said);

    for (const char *line = buffer_text(&diagnosis->said);
         works && (line = strstr(line, "\n" PROBE_DEVICE)); line++) {
        if (!diagnosis->devices++)
            snprintf(diagnosis->uuid, sizeof diagnosis->uuid, "%s",
                     strchrnul(line + 1, '\n') - UUID_LENGTH);
    }
    if (!works)
        buffer_add_text(&diagnosis->said, "no GPU can be used here, so nothing was allocated\n");
    miss_if(diagnosis, !works,
            "CUDA memory: no driver offers a device. memtrack_alloc still counts.");
    print_finding("CUDA driver", &diagnosis->said);
}

/* Named only where they are found, since most machines have none. */
static void check_other_vendors(struct diagnosis *diagnosis)
{
    static const struct {
        const char *subject, *library;
    } vendors[] = {{"HIP", "libamdhip64.so"}, {"XPU", "libxpurt.so"}, {"Ascend", "libascendcl.so"}};

    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (probe(probe_shared_library, vendors[i].library, PROBE_QUICK, &diagnosis->said))
            print_finding(vendors[i].subject, &diagnosis->said);
        buffer_truncate(&diagnosis->said, 0);
    }
}

static bool check(struct diagnosis *diagnosis, const char *subject, probe_function *function,
                  const char *argument, const char *loss)
{
    bool works = probe(function, argument, PROBE_QUICK, &diagnosis->said);

    miss_if(diagnosis, !works, loss);
    print_finding(subject, &diagnosis->said);
    return works;
}

static void check_devices(struct diagnosis *diagnosis)
{
    bool given[VERDICTS] = {0};
    char subject[32];

    for (int i = 0; i < diagnosis->devices; i++) {
        given[self_test_run(i, diagnosis->library, diagnosis->has_nvml, &diagnosis->said)] = true;
        snprintf(subject, sizeof subject, PROBE_DEVICE "%d", i);
        print_finding(subject, &diagnosis->said);
    }
    miss_if(diagnosis, given[VERDICT_MEMTRACK_WRONG] && diagnosis->library,
            "CUDA memory: memtrack failed its trial on a device. Do not rely on it here.");
    miss_if(diagnosis, given[VERDICT_NVML_WRONG],
            "Used (the figure in nvidia-smi) and overhead: NVML does not follow allocations.");
    miss_if(diagnosis, given[VERDICT_NO_OWN_FIGURE] && diagnosis->has_nvml,
            "The job's own used (its figure in nvidia-smi) and overhead: NVML gives none.");
    miss_if(diagnosis, given[VERDICT_NOT_TRIED], "Not known for a device that could not be tried.");
    diagnosis->failed |= given[VERDICT_MEMTRACK_WRONG] || given[VERDICT_NVML_WRONG];
}

/* Rather than judge by its version, it has the library read a stack of that interpreter. */
static bool reads_python_stacks(const char *library)
{
    struct buffer report = {0};
    bool reads = probe(probe_python_stack, library, PROBE_SLOW, &report) &&
                 strstr(buffer_text(&report), PROBE_FUNCTION);

    buffer_free(&report);
    return reads;
}

static void check_python(struct diagnosis *diagnosis)
{
    if (probe(probe_python, NULL, PROBE_SLOW, &diagnosis->said) && diagnosis->library) {
        bool reads = reads_python_stacks(diagnosis->library);

        buffer_format(&diagnosis->said, "its stacks %s be read\n", reads ? "can" : "cannot");
        miss_if(diagnosis, !reads,
                "Python lines: this Python's allocations get native stacks only.");
    }
    print_finding("Python", &diagnosis->said);
}

static void check_settings(struct diagnosis *diagnosis)
{
    struct settings settings = {0};
    struct buffer complaints = {0};

    settings_read(&settings, environ, &complaints);
    diagnosis->failed |= complaints.length > 0;
    for (char *rest = complaints.data, *line; (line = strsep(&rest, "\n")) && *line;)
        buffer_format(&diagnosis->said, "%s\n", line + strlen("memtrack: "));
    if (!complaints.length)
        buffer_add_text(&diagnosis->said, "no bad " SETTING_PREFIX " variable\n");
    miss_if(diagnosis, !settings.tensors, "Tensors inside a cache: MEMTRACK_TENSORS is off.");
    miss_if(diagnosis, !settings.nvml, "Used and overhead: MEMTRACK_NVML is off.");
    miss_if(diagnosis, !(settings.stacks & STACKS_PYTHON), "Python lines: see MEMTRACK_STACKS.");
    miss_if(diagnosis, !(settings.stacks & STACKS_NATIVE), "Native frames: see MEMTRACK_STACKS.");
    print_finding("settings", &diagnosis->said);
    buffer_free(&complaints);
}

static int examine(const struct arguments *arguments)
{
    struct diagnosis diagnosis = {0};

    if (arguments->count)
        return fail_usage(arguments, "doctor takes no arguments");
    self_test_enter_if_child();
    check_library(&diagnosis);
    check_driver(&diagnosis);
    check_other_vendors(&diagnosis);
    diagnosis.has_nvml =
        check(&diagnosis, "NVML", probe_nvml, diagnosis.uuid,
              "Used (the figure in nvidia-smi) and overhead, which come from NVML.");
    check_devices(&diagnosis);
    check(&diagnosis, "libunwind", probe_shared_library, "libunwind.so.8",
          "Without libunwind, unusual native frames are left to libgcc's unwinder.");
    check(&diagnosis, "libdw", probe_shared_library, "libdw.so.1",
          "Files and lines of native frames in 'memtrack report', which come from libdw.");
    check_python(&diagnosis);
    check_settings(&diagnosis);
    miss_if(&diagnosis, true,
            "As anywhere: static and set-uid programs, and libraries opened with dlmopen.");
    printf("\n");
    print_finding("would miss", &diagnosis.missed);
    buffer_free(&diagnosis.said);
    buffer_free(&diagnosis.missed);
    return diagnosis.failed ? STATUS_CHECK_FAILED : STATUS_FINE;
}

const struct command doctor_command = {
    .name = "doctor",
    .usage = "",
    .summary = "Say what would be tracked on this machine, and what not",
    .details = "Run it with the job's environment. On each CUDA device in turn it makes a context, "
               "allocates and frees 96 MiB, and says whether memtrack and NVML saw that. The exit "
               "status is 1 if either got it wrong, the library does not load or a MEMTRACK_ "
               "variable is refused.",
    .run = examine,
};
