#include "shim/output/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/output/disk_space.h"
#include "shim/output/own_descriptors.h"
#include "shim/output/safe_write.h"
#include "tracker/base/filenames.h"
#include "tracker/base/os.h"

enum {
    MOST_SUFFIXES = 100000,
    MOST_DRAFTS = 100,
    DRAFT_NAME_BYTES = 64
};
#define LOOK_INTERVAL (250 * MILLISECOND)

static int write_buffer(int descriptor, const struct buffer *contents)
{
    return contents->failed ? ENOMEM : write_all(descriptor, contents->data, contents->length);
}

/* A network file system may report a full disk only now. */
static int close_after(int descriptor, int error)
{
    return close(descriptor) && !error ? errno : error;
}

static bool is_held(const struct owned_file *file)
{
    return file->holder == &has_own_descriptors;
}

/* Some file systems have no hard links; there the name is taken first and filled after. */
static int take_name(int folder, const char *draft, const char *name)
{
    int descriptor, error;

    if (!linkat(folder, draft, folder, name, 0)) {
        unlinkat(folder, draft, 0);
        return 0;
    }
    if (errno == EEXIST)
        return EEXIST;
    if ((descriptor = create_private(folder, name)) < 0)
        return -descriptor;
    close(descriptor);
    if (!renameat(folder, draft, folder, name))
        return 0;
    error = errno;
    unlinkat(folder, name, 0);
    return error;
}

static int take_free_name(struct owned_file *file, int folder, const char *draft)
{
    int error = EEXIST;

    for (unsigned suffix = 0; error == EEXIST && suffix <= MOST_SUFFIXES; suffix++) {
        buffer_free(&file->name);
        add_numbered_path(&file->name, file->path.data, suffix);
        error = file->name.failed ? ENOMEM : take_name(folder, draft, basename(file->name.data));
    }
    if (error)
        buffer_free(&file->name);
    return error;
}

/* Gives a descriptor, or minus an error number. The clock makes the name hard to take first. */
static int create_draft(int folder, char draft[static DRAFT_NAME_BYTES])
{
    int descriptor = -EEXIST;

    for (int attempt = 0; descriptor == -EEXIST && attempt < MOST_DRAFTS; attempt++) {
        snprintf(draft, DRAFT_NAME_BYTES, ".memtrack.%d-%" PRIx64 ".tmp", getpid(),
                 clock_now() + (uint64_t)attempt);
        descriptor = create_private(folder, draft);
    }
    return descriptor;
}

/* The number alone will not do: it passes to the next file that anybody makes. */
static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_uid == b->st_uid &&
           a->st_size == b->st_size && S_ISREG(a->st_mode);
}

void files_add(struct draft *draft, const struct buffer *contents)
{
    draft->size += contents->length;
    if (!draft->error)
        draft->error = draft->size > draft->allowance ? ERROR_RESERVE
                                                      : write_buffer(draft->descriptor, contents);
}

/* An earlier version that the disk no longer has room for. */
static void give_back(int folder, struct owned_file *file, uint64_t allowance)
{
    const char *name = basename(buffer_text(&file->name));
    struct stat status;

    if ((uint64_t)file->made.st_size > allowance &&
        !fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) &&
        is_same_file(&status, &file->made) && !unlinkat(folder, name, 0)) {
        buffer_free(&file->name);
        file->made.st_size = 0;
    }
}

static void hold(struct owned_file *file, int descriptor)
{
    if (is_held(file))
        close(file->descriptor);
    file->descriptor = descriptor;
    file->holder = descriptor < 0 ? NULL : &has_own_descriptors;
}

static int save_in(int folder, struct owned_file *file, void (*fill)(struct draft *, const void *),
                   const void *source)
{
    struct draft draft = {.allowance = disk_space_allowance(folder, (uint64_t)file->made.st_size)};
    char name[DRAFT_NAME_BYTES];
    struct stat made = {0};
    int copy, error;

    if (!disk_space_allows_new_file(folder))
        return ERROR_RESERVE;
    if ((draft.descriptor = create_draft(folder, name)) < 0)
        return -draft.descriptor;
    fill(&draft, source);
    fstat(draft.descriptor, &made);
    copy = file->stays_open && has_own_descriptors ? dup(draft.descriptor) : -1;
    error = close_after(draft.descriptor, draft.error);
    if (!error && file->name.length)
        error = renameat(folder, name, folder, basename(file->name.data)) ? errno : 0;
    else if (!error)
        error = take_free_name(file, folder, name);
    if (!error) {
        file->made = made;
        hold(file, copy);
        return 0;
    }
    if (copy >= 0)
        close(copy);
    unlinkat(folder, name, 0);
    if (!file->stays_open)
        give_back(folder, file, draft.allowance);
    return error;
}

int files_save_from(struct owned_file *file, void (*fill)(struct draft *, const void *source),
                    const void *source)
{
    int folder, error;

    if (file->path.failed) {
        buffer_free(&file->path); /* to be made again next time */
        return ENOMEM;
    }
    if ((folder = open_folder_above(buffer_text(&file->path))) < 0)
        return -folder;
    error = save_in(folder, file, fill, source);
    close(folder);
    return error;
}

static void add_buffer(struct draft *draft, const void *contents)
{
    files_add(draft, contents);
}

int files_save(struct owned_file *file, const struct buffer *contents)
{
    return files_save_from(file, add_buffer, contents);
}

static bool is_still_ours(int descriptor, const struct owned_file *file)
{
    struct stat status;

    return !fstat(descriptor, &status) && status.st_nlink && is_same_file(&status, &file->made);
}

/* Gives a descriptor, or minus an error number. */
static int reopen(struct owned_file *file)
{
    int descriptor;

    if (is_held(file) && !is_still_ours(file->descriptor, file))
        hold(file, -1); /* so that a deleted file frees its space */
    if (is_held(file))
        descriptor = dup(file->descriptor);
    else
        descriptor = open(buffer_text(&file->name), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return -errno;
    if (is_still_ours(descriptor, file))
        return descriptor;
    close(descriptor);
    return -ENOENT;
}

/* A failed write may have added a part. */
static int write_at(struct owned_file *file, int descriptor, off_t offset,
                    const struct buffer *contents)
{
    int error =
        lseek(descriptor, offset, SEEK_SET) < 0 ? errno : write_buffer(descriptor, contents);

    fstat(descriptor, &file->made);
    return error;
}

int files_append(struct owned_file *file, const struct buffer *contents)
{
    enum {
        LOOKS_WHILE_FILLING = 16
    };
    uint64_t held = (uint64_t)file->made.st_size, size = held + contents->length;
    /* On a network file system each look is a round trip. */
    bool looks = size > file->next_look.size || clock_now() >= file->next_look.time;
    int descriptor;

    if (!looks && !contents->length)
        return 0;
    if ((descriptor = reopen(file)) < 0)
        return -descriptor;
    if (looks) {
        uint64_t allowance = disk_space_allowance(descriptor, held);

        if (size > allowance)
            return close_after(descriptor, ERROR_RESERVE);
        file->next_look.time = clock_now() + LOOK_INTERVAL;
        file->next_look.size = size + (allowance - size) / LOOKS_WHILE_FILLING;
    }
    return close_after(descriptor, write_at(file, descriptor, (off_t)held, contents));
}

uint64_t files_allowance(struct owned_file *file)
{
    int descriptor = reopen(file);
    uint64_t allowance;

    if (descriptor < 0 && (descriptor = open_folder_above(buffer_text(&file->path))) < 0)
        return UINT64_MAX;
    allowance = disk_space_allowance(descriptor, (uint64_t)file->made.st_size);
    close(descriptor);
    return allowance;
}

static int cut(struct owned_file *file, int descriptor, size_t length)
{
    return ftruncate(descriptor, (off_t)length) || fstat(descriptor, &file->made) ? errno : 0;
}

/* Writing comes before cutting, so that a disk that takes no writes keeps what it has. One that
 * copies on write needs the space back first. */
static int overwrite(struct owned_file *file, int descriptor, const struct buffer *contents)
{
    int error = write_at(file, descriptor, 0, contents);

    if ((error == ENOSPC || error == EDQUOT) && (off_t)contents->length < file->made.st_size &&
        !cut(file, descriptor, contents->length))
        error = write_at(file, descriptor, 0, contents);
    return error ? error : cut(file, descriptor, contents->length);
}

static void add_regardless(struct draft *draft, const void *contents)
{
    draft->allowance = UINT64_MAX;
    files_add(draft, contents);
}

int files_replace(struct owned_file *file, const struct buffer *contents)
{
    int error = files_save_from(file, add_regardless, contents), descriptor;

    if (!error || (descriptor = reopen(file)) < 0)
        return error;
    return close_after(descriptor, overwrite(file, descriptor, contents)) ? error : 0;
}

bool files_is_stream(const char *path)
{
    struct stat status;

    return !stat_path(path, &status, AT_SYMLINK_NOFOLLOW) && is_own_stream(&status);
}

int files_append_to_stream(const char *path, const struct buffer *contents)
{
    int descriptor = open_stream(path, O_APPEND | O_NONBLOCK);

    return descriptor < 0 ? -descriptor
                          : close_after(descriptor, write_buffer(descriptor, contents));
}
