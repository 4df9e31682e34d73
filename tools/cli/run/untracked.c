#include "tools/cli/run/untracked.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/run/untracked_trace.h"
#include "tools/common/library_path.h"
#include "tracker/base/escape.h"
#include "tracker/base/memory.h"
#include "tracker/base/os.h"
#include "tracker/base/sort.h"
#include "tracker/base/table.h"

/* NVIDIA's driver maps this for a context. Loading the driver maps only the library. */
#define CONTEXT_MAPPING "/dev/nvidia-uvm"
#define SHORTEST_REST (200 * MILLISECOND)

enum {
    REST_PER_WORK = 200,
    MOST_WARNINGS = 16,
    FORKED_WITHOUT_EXEC = 0x40
};

/* Of /proc/PID/stat, as proc(5) numbers them. */
enum {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_FLAGS = 9,
    FIELD_START = 22,
    FIELD_CODE = 26,
    FIELD_STACK = 28,
    FIELD_ENVIRONMENT = 50
};

enum verdict {
    UNDECIDED,
    TRACKED,
    UNTRACKED
};

struct member {
    pid_t pid, parent;
    uint64_t start, image; /* an exec changes the image */
    bool is_of_job, is_fork;
    enum verdict verdict;
};

/* In order of pid. */
struct census {
    VECTOR(struct member) members;
};

static pid_t job_pid;
static char traces[PATH_MAX];
static bool is_quiet;
static unsigned found;

static FILE *open_part(pid_t pid, const char *part)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    return fopen(path, "re");
}

static bool read_status(struct member *member)
{
    FILE *file = open_part(member->pid, "stat");
    uint64_t fields[FIELD_ENVIRONMENT + 1] = {0}, image;
    char line[2048] = "", *at;

    if (!file)
        return false;
    at = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int i = FIELD_STATE; at && i <= FIELD_ENVIRONMENT && (at = strchr(at + 1, ' ')); i++)
        fields[i] = strtoull(at, NULL, 10);
    image = hash_mix(hash_mix(fields[FIELD_CODE], fields[FIELD_STACK]), fields[FIELD_ENVIRONMENT]);
    if (member->start != fields[FIELD_START])
        *member = (struct member){.pid = member->pid, .start = fields[FIELD_START]};
    /* Some sandboxes show no addresses, and then an exec cannot be told. */
    if (member->verdict == TRACKED && (member->image != image || !fields[FIELD_STACK]))
        member->verdict = UNDECIDED;
    member->image = image;
    member->parent = (pid_t)fields[FIELD_PARENT];
    member->is_fork = fields[FIELD_FLAGS] & FORKED_WITHOUT_EXEC;
    return true;
}

static enum verdict read_mappings(pid_t pid)
{
    FILE *file = open_part(pid, "maps");
    bool has_library = false, has_context = false, is_whole = false;
    char line[PATH_MAX + 128];

    if (!file)
        return UNDECIDED;
    while (!has_library && fgets(line, sizeof line, file)) {
        has_library = strstr(line, "/" LIBRARY_NAME);
        has_context |= strstr(line, CONTEXT_MAPPING "\n") != NULL;
        /* The list stops short, perhaps of the library, if the process ends meanwhile. */
        is_whole |= strstr(line, " [stack]\n") != NULL;
    }
    fclose(file);
    return has_library ? TRACKED : has_context && is_whole ? UNTRACKED : UNDECIDED;
}

static void warn_of(pid_t pid)
{
    char path[64], program[PATH_MAX] = "";
    struct buffer text = {0};

    if (++found > MOST_WARNINGS)
        return;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    if (readlink(path, program, sizeof program - 1) <= 0)
        *program = '?';
    if (*traces)
        untracked_trace_write(traces, pid, basename(program));
    if (is_quiet)
        return;
    buffer_format(&text, "memtrack: pid %d (", pid);
    escape_terminal(&text, basename(program), false);
    /* Not through stderr's lock, which the command needs in order to end. */
    dprintf(STDERR_FILENO,
            "%s) uses a GPU without the library, so its memory is in no report; pass LD_PRELOAD "
            "and the MEMTRACK_ variables on to it%s\n",
            buffer_text(&text), found == MOST_WARNINGS ? " (no more will be named)" : "");
    buffer_free(&text);
}

static int by_pid(const void *first, const void *second)
{
    const struct member *a = first, *b = second;

    return ORDER(a->pid, b->pid);
}

static struct member *find(const struct census *census, pid_t pid)
{
    return census->members.count ? bsearch(&(struct member){.pid = pid}, census->members.items,
                                           census->members.count, sizeof(struct member), by_pid)
                                 : NULL;
}

/* A stranger is read once. One of the job stays so when its parent ends. */
static struct census take_census(const struct census *last)
{
    struct census census = {0};
    DIR *folder = opendir("/proc");

    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct member member = {.pid = (pid_t)strtol(entry->d_name, NULL, 10)};
        const struct member *known = find(last, member.pid);

        if (known)
            member = *known;
        if (member.pid > 0 && ((known && !known->is_of_job) || read_status(&member)))
            (void)vector_push(&census.members, member);
    }
    if (folder)
        closedir(folder);
    vector_sort(&census.members, by_pid);
    return census;
}

static void inspect(const struct census *census, struct member *member)
{
    const struct member *parent = find(census, member->parent);

    member->verdict = read_mappings(member->pid);
    /* A fork, such as a data loader's worker, may only have inherited the mapping. */
    if (member->verdict == UNTRACKED &&
        !(member->is_fork && (!parent || !parent->is_of_job || parent->verdict == UNTRACKED ||
                              read_mappings(parent->pid) == UNTRACKED)))
        warn_of(member->pid);
}

static void find_descendants(struct census *census)
{
    /* Pids wrap around, so a child may come before its parent, and a dead parent's be reused. */
    for (bool grew = true; grew;) {
        grew = false;
        vector_each (member, &census->members) {
            const struct member *parent = find(census, member->parent);

            if (!member->is_of_job &&
                ((parent && parent->is_of_job && parent->start <= member->start) ||
                 (member->pid == job_pid && member->parent == getpid())))
                grew = member->is_of_job = true;
        }
    }
}

static void *watch(void *unused)
{
    struct census last = {0};

    for (uint64_t rest = SHORTEST_REST;;) {
        struct census census;
        uint64_t before;

        nap(rest > SHORTEST_REST ? rest : SHORTEST_REST);
        before = clock_read(CLOCK_THREAD_CPUTIME_ID);
        census = take_census(&last);
        find_descendants(&census);
        vector_each (member, &census.members) {
            if (member->is_of_job && member->verdict == UNDECIDED)
                inspect(&census, member);
        }
        vector_free(&last.members);
        last = census;
        rest = REST_PER_WORK * (clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
    }
    return unused;
}

void untracked_watch(pid_t job, const char *folder, bool quiet)
{
    pthread_t thread;

    job_pid = job;
    is_quiet = quiet;
    snprintf(traces, sizeof traces, "%s", folder);
    if ((*folder || !quiet) && thread_start(&thread, "memtrack-watch", watch, NULL))
        pthread_detach(thread);
}
