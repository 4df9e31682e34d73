/* Names and makes files so that the other users of a folder can neither read nor redirect them. */
#ifndef TRACKER_BASE_FILENAMES_H
#define TRACKER_BASE_FILENAMES_H

#include <sys/stat.h>

#include "tracker/base/buffer.h"

/* Error numbers of our own. */
enum {
    /* Below a folder that others can write to, the path goes through a link that belongs to neither
     * this user nor root. */
    ERROR_FOREIGN_LINK = 4096,
    ERROR_RESERVE, /* the write would take space that is left to the job */
    ERROR_NO_HOME
};
const char *path_error_text(int error);

/* For a thread with a table of descriptors to itself: its paths go on meaning what they do now,
 * after a chroot. */
void keep_root(void);
int stat_path(const char *path, struct stat *status, int flags);

/* These three give a descriptor, or minus an error number. The first makes missing folders. */
int open_folder_above(const char *path);
int create_private(int folder, const char *name);
int open_stream(const char *path, int flags);

/* A device, or a pipe of this user's. */
bool is_own_stream(const struct stat *status);
/* The number in /dev/stdout, /dev/stderr, /dev/fd/N or /proc/self/fd/N, or -1. */
int named_descriptor(const char *path);
/* Whether a file was meant to go inside `path`. With the file's own extension it is a name that
 * somebody else has taken. */
bool names_folder(const char *path, const char *extension);

/* Puts the number, unless it is 0, before the extension. */
void add_numbered_path(struct buffer *name, const char *path, unsigned number);

#endif
