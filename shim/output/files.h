/* Files that are safe to create in a shared folder: private to their owner, never through a link,
 * never over another process's, and never into the disk's reserve. Each function that can fail
 * returns 0 or an error number, and must run with signals blocked. */
#ifndef SHIM_OUTPUT_FILES_H
#define SHIM_OUTPUT_FILES_H

#include <stdint.h>
#include <sys/stat.h>

#include "tracker/base/buffer.h"

struct owned_file {
    struct buffer path; /* as asked for */
    struct buffer
        name; /* once it exists: with a suffix before the extension, if the path was taken */
    struct stat made; /* with the size that it should have now */
    /* It is kept open where that is safe, for when the process can no longer reach it by name. */
    bool stays_open;
    int descriptor;
    const void *holder; /* the thread in whose table `descriptor` is */
    struct {
        uint64_t time, size;
    } next_look; /* at the free space */
};

/* A file that is being written, and has no name of its own yet. */
struct draft {
    int descriptor, error;
    uint64_t size, allowance;
};
void files_add(struct draft *draft, const struct buffer *contents);

/* Creates the file and the folders above it, or replaces it. A reader never sees half of it. */
int files_save_from(struct owned_file *file, void (*fill)(struct draft *, const void *source),
                    const void *source);
int files_save(struct owned_file *file, const struct buffer *contents);
/* With nothing to add, it still tells when the file has come to be too large for its disk. */
int files_append(struct owned_file *file, const struct buffer *contents);
/* The most bytes that the file should have. */
uint64_t files_allowance(struct owned_file *file);
/* For what must be written: whatever the reserve, and in place if no second file can be made. */
int files_replace(struct owned_file *file, const struct buffer *contents);

/* A terminal, /dev/null or the user's own named pipe: written to, not created. */
bool files_is_stream(const char *path);
int files_append_to_stream(const char *path, const struct buffer *contents);

#endif
