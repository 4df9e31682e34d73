#include "tools/common/trace_list.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/common/fail.h"
#include "tools/common/open_trace.h"
#include "tracker/trace/format.h"
#include "tracker/trace/reader/reader.h"

static void push(struct trace_list *list, char *path)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->paths = or_die(reallocarray(list->paths, list->capacity, sizeof *list->paths));
    }
    list->paths[list->count++] = or_die(path);
}

static bool ends_with(const char *text, size_t length, const char *ending)
{
    return length >= strlen(ending) &&
           !strncmp(text + length - strlen(ending), ending, strlen(ending));
}

/* The length of the name that it would have once unpacked. */
static size_t unpacked_length(const char *path)
{
    static const char *const endings[] = {".gz", ".zst", ".xz", ".bz2", ".zip"};

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with(path, strlen(path), endings[i]))
            return strlen(path) - strlen(endings[i]);
    }
    return strlen(path);
}

/* A packed one counts, so that its process is not left out in silence. */
static bool is_named_as_trace(const char *path)
{
    return ends_with(path, unpacked_length(path), "." TRACE_EXTENSION);
}

static int is_trace(const struct dirent *entry)
{
    return entry->d_type != DT_DIR && *entry->d_name != '.' && is_named_as_trace(entry->d_name);
}

static int is_snapshot(const struct dirent *entry)
{
    return entry->d_type != DT_DIR && *entry->d_name != '.' && is_named_as_snapshot(entry->d_name);
}

static bool is_packed_copy(char *const *paths, size_t count, const char *path)
{
    size_t length = unpacked_length(path);

    for (size_t i = 0; path[length] && i < count; i++) {
        if (!strncmp(paths[i], path, length) && !paths[i][length])
            return true;
    }
    return false;
}

static bool starts_with(const char *path, const char *const *starts)
{
    FILE *file = fopen(path, "re");
    char start[32] = "";

    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    while (*starts && strncmp(start, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

/* A pattern may bring any pickle along with the traces, such as one that was exported from them. */
static bool is_pytorchs_snapshot(const char *path)
{
    static const char exported[] = "\x80\x02}(X\x08\0\0\0segments]r";
    FILE *file = fopen(path, "re");
    char start[256] = "";

    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    return *start == *exported && memcmp(start, exported, sizeof exported - 1) != 0 &&
           (memmem(start, sizeof start, "segments", 8) ||
            memmem(start, sizeof start, "device_traces", 13) ||
            memmem(start, sizeof start, "total_size", 10));
}

static bool is_other_file(const char *path)
{
    struct stat facts;

    return !is_named_as_trace(path) && !stat(path, &facts) && S_ISREG(facts.st_mode) &&
           !starts_with(path, (const char *[]){TRACE_MAGIC, NULL}) && !is_pytorchs_snapshot(path);
}

static bool is_own_json(const char *path)
{
    return !fnmatch("memtrack.*.json*", basename(path), 0);
}

static bool is_own_report(const char *path)
{
    return is_own_json(path) ||
           starts_with(
               path, (const char *[]){"{\n  \"schema\": ", "# HELP memtrack_", "memtrack:", NULL});
}

/* A process's JSON stands for its trace, and any other file for its folder. */
static uint64_t hash_of_home(const char *path, bool is_of_process)
{
    const char *name = basename(path), *end = name;

    if (is_of_process && !(end = strstr(name, is_own_json(path) ? ".json" : "." TRACE_EXTENSION)))
        end = name;
    return hash_bytes(0, path, (size_t)(end - path));
}

size_t paths_choose(char **paths, size_t count)
{
    struct table homes = {0};
    size_t chosen = 0;

    for (size_t i = 0; i < count; i++) {
        for (int is_of_process = 0; is_of_process < 2 && is_named_as_trace(paths[i]);
             is_of_process++)
            table_put(&homes, hash_of_home(paths[i], is_of_process), 0, 1);
    }
    for (size_t i = 0; i < count; i++) {
        char *path = paths[i];

        if (is_other_file(path) && table_get(&homes, hash_of_home(path, is_own_json(path)), 0)) {
            if (!is_own_report(path))
                fail("%s: not a memtrack trace, so it is passed over", path);
        } else if (!is_packed_copy(paths, count, path)) {
            paths[i] = paths[chosen];
            paths[chosen++] = path;
        }
    }
    table_free(&homes);
    return chosen;
}

static int add_folder(struct trace_list *list, const char *folder,
                      int (*is_wanted)(const struct dirent *))
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    size_t first = list->count, chosen;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_wanted, versionsort);

    if (count < 0)
        return errno;
    list->has_folder = true;
    for (int i = 0; i < count; i++) {
        char *path;

        push(list, asprintf(&path, "%s%s%s", folder, slash, entries[i]->d_name) < 0 ? NULL : path);
        free(entries[i]);
    }
    free(entries);
    chosen = count ? paths_choose(list->paths + first, (size_t)count) : 0;
    while (list->count > first + chosen)
        free(list->paths[--list->count]);
    return 0;
}

int trace_list_add(struct trace_list *list, const char *path)
{
    struct stat facts;

    if (stat(path, &facts) != 0)
        return errno;
    if (S_ISDIR(facts.st_mode))
        return add_folder(list, path, is_trace);
    push(list, strdup(path));
    return 0;
}

/* A file may be named twice, by a link, or beside its folder. */
static void drop_repeats(struct trace_list *list)
{
    struct table seen = {0};
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++) {
        struct stat facts;
        bool exists = stat(list->paths[i], &facts) == 0;

        if (exists && table_get(&seen, facts.st_ino, facts.st_dev)) {
            free(list->paths[i]);
            continue;
        }
        if (exists)
            table_put(&seen, facts.st_ino, facts.st_dev, 1);
        list->paths[kept++] = list->paths[i];
    }
    list->count = kept;
    table_free(&seen);
}

bool trace_list_gather(struct trace_list *list, char *const *given, size_t count)
{
    char **paths = memcpy(or_die(calloc(count + 1, sizeof *paths)), given, count * sizeof *paths);
    bool complete = true;

    count = paths_choose(paths, count);
    for (size_t i = 0; i < count; i++) {
        size_t before = list->count;
        int error = trace_list_add(list, paths[i]);

        /* Beside traces, a pickle is more likely an export of them, or the job's own. */
        if (!error && list->count == before)
            error = add_folder(list, paths[i], is_snapshot);
        if (error)
            fail("%s: %s", paths[i], strerror(error));
        else if (list->count == before)
            fail("%s: no trace (*." TRACE_EXTENSION ") in this folder; a job writes one to "
                 "MEMTRACK_OUTPUT once it touches a device",
                 paths[i]);
        complete &= list->count > before;
    }
    if (count > 1)
        drop_repeats(list);
    free(paths);
    return complete;
}

uint64_t trace_list_bytes(const struct trace_list *list)
{
    uint64_t bytes = 0;
    struct stat facts;

    for (size_t i = 0; i < list->count; i++)
        bytes += stat(list->paths[i], &facts) == 0 ? (uint64_t)facts.st_size : 0;
    return bytes;
}

void trace_list_free(struct trace_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct trace_list){0};
}
