#include "tools/common/open_trace.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/fail.h"
#include "tools/common/progress.h"
#include "tools/snapshot/snapshot.h"
#include "tracker/trace/format.h"

/* They are kept to the end, being a small part of their files' size. */
struct known_snapshot {
    struct stat facts;
    struct converted converted;
    struct known_snapshot *next;
};

bool is_named_as_snapshot(const char *path)
{
    const char *ending = strrchr(path, '.');

    return ending && (!strcmp(ending, ".pickle") || !strcmp(ending, ".pkl"));
}

static bool is_snapshot(const char *path, int descriptor)
{
    unsigned char start[MAGIC_BYTES] = {0};

    if (pread(descriptor, start, sizeof start, 0) < 0)
        return false;
    return (start[0] == 0x80 && start[1] >= 2 && start[1] <= 5) ||
           (is_named_as_snapshot(path) && memcmp(start, TRACE_MAGIC, MAGIC_BYTES) != 0);
}

static ssize_t read_more(void *descriptor, void *into, size_t most)
{
    ssize_t length = TEMP_FAILURE_RETRY(read(*(int *)descriptor, into, most));

    if (length > 0)
        progress_add((uint64_t)length);
    return length;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* One at a time, since each may need as much memory as its file is long. */
static const struct converted *convert_once(const char *path, int descriptor,
                                            const struct stat *facts)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct known_snapshot *all;
    struct known_snapshot *known;

    pthread_mutex_lock(&lock);
    for (known = all; known && !is_same(&known->facts, facts);)
        known = known->next;
    if (!known) {
        known = or_die(malloc(sizeof *known));
        *known = (struct known_snapshot){.facts = *facts, .next = all};
        all = known;
        snapshot_convert(&(struct snapshot_file){basename(path), (uint64_t)facts->st_size,
                                                 read_more, &descriptor},
                         &known->converted);
    }
    pthread_mutex_unlock(&lock);
    return &known->converted;
}

struct trace *open_trace(const char *path, struct trace_stop stop)
{
    const struct converted *converted = NULL;
    struct stat facts;
    int descriptor;

    if (!stat(path, &facts) && S_ISREG(facts.st_mode) &&
        (descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0) {
        if (is_snapshot(path, descriptor))
            converted = convert_once(path, descriptor, &facts);
        close(descriptor);
    }
    return or_die(converted ? trace_open_snapshot(converted->bytes, converted->length,
                                                  converted->refusal, stop)
                            : trace_open(path, stop));
}
