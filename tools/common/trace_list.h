/* Turns what the user named, traces and folders, into a list of traces. */
#ifndef TOOLS_COMMON_TRACE_LIST_H
#define TOOLS_COMMON_TRACE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as all zeros. */
struct trace_list {
    char **paths;
    size_t count, capacity;
    bool has_folder; /* one of the paths given was a folder */
};

/* Adds a file, or a folder's traces in order of name, which may be none. Prints nothing, and
 * returns 0 or an errno value. */
int trace_list_add(struct trace_list *list, const char *path);
/* Moves to the front, and counts, the paths that are worth reading. A shell's pattern also gives
 * what lies beside the traces, and packed copies: these are passed over. */
size_t paths_choose(char **paths, size_t count);
/* Adds each chosen path once. False if one is missing or holds no trace, which it says on standard
 * error. */
bool trace_list_gather(struct trace_list *list, char *const *given, size_t count);
uint64_t trace_list_bytes(const struct trace_list *list);
void trace_list_free(struct trace_list *list);

#endif
