#include "shim/output/paths.h"

#include <string.h>

#include "shim/core/setup.h"
#include "tracker/base/filenames.h"

/* Adds what the path is relative to, and returns the rest. A shell leaves ~ alone in quotes. */
static const char *add_root(struct buffer *path, const char *text)
{
    if (*text == '~' && (text[1] == '/' || !text[1])) {
        buffer_add_text(path, *process_setup.home ? process_setup.home : "~");
        return text + 1;
    }
    if (*text != '/' && *process_setup.folder)
        buffer_format(path, "%s/", process_setup.folder);
    return text;
}

static void add_host(struct buffer *path, const struct process *process)
{
    for (const char *letter = process->host; *letter; letter++)
        buffer_add(path, *letter == '/' ? "_" : letter, 1);
}

static void add_pattern(struct buffer *path, const char *pattern, const struct process *process)
{
    for (const char *at = add_root(path, pattern); *at; at++) {
        if (*at != '%' || !at[1] || !strchr(PATTERN_LETTERS, at[1]) || *++at == '%')
            buffer_add(path, at, 1);
        else if (*at == 'p')
            buffer_format(path, "%d", process->pid);
        else if (*at == 'r')
            buffer_format(path, "%d", process->rank == RANK_UNKNOWN ? 0 : process->rank);
        else
            add_host(path, process);
    }
}

static void add_own_name(struct buffer *path, const char *extension, const struct process *process)
{
    buffer_add_text(path, "/memtrack.");
    add_host(path, process);
    buffer_format(path, ".%d.%s", process->pid, extension);
}

void paths_from_pattern(struct buffer *path, const char *pattern, const char *extension,
                        const struct process *process)
{
    add_pattern(path, pattern, process);
    if (names_folder(buffer_text(path), extension))
        add_own_name(path, extension, process);
}

void paths_in_output(struct buffer *path, const char *extension, const struct process *process)
{
    /* The rank may be set late, and a process's files belong together. */
    static _Atomic uint64_t pid_and_rank;
    uint64_t known = pid_and_rank, ours = (uint64_t)process->pid << 32 | (uint32_t)process->rank;
    struct process first = *process;

    if (known >> 32 == ours >> 32 || !atomic_compare_exchange_strong(&pid_and_rank, &known, ours))
        first.rank = (int32_t)(uint32_t)known;
    add_pattern(path, process_setup.settings.output, &first);
    add_own_name(path, extension, process);
}
