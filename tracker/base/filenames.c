#include "tracker/base/filenames.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracker/base/memory.h"
#include "tracker/base/units.h"

enum {
    MOST_LINKS = 40
};

/* A path is followed one name at a time, so that nothing can change between a check and its use. */
struct walk {
    int folder, links;
    bool is_shared; /* others can write to a folder on the way */
    char rest[PATH_MAX];
};

static _Thread_local int root = AT_FDCWD;

void keep_root(void)
{
    int descriptor = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);

    root = descriptor < 0 ? AT_FDCWD : descriptor;
}

int stat_path(const char *path, struct stat *status, int flags)
{
    if (root == AT_FDCWD || *path != '/')
        return fstatat(AT_FDCWD, path, status, flags);
    return fstatat(root, path + strspn(path, "/"), status, flags | AT_EMPTY_PATH);
}

static void enter(struct walk *walk, int folder, const struct stat *status)
{
    if (walk->folder >= 0)
        close(walk->folder);
    walk->folder = folder;
    walk->is_shared |= (status->st_mode & (S_IWGRP | S_IWOTH)) != 0;
}

static int follow(struct walk *walk, int link, const struct stat *status)
{
    char target[PATH_MAX];
    size_t kept = strlen(walk->rest) + 1;
    ssize_t length;

    if (walk->is_shared && status->st_uid && status->st_uid != geteuid())
        return ERROR_FOREIGN_LINK;
    if (++walk->links > MOST_LINKS)
        return ELOOP;
    if ((length = readlinkat(link, "", target, sizeof target)) < 0)
        return errno;
    if ((size_t)length + 1 + kept > sizeof walk->rest)
        return ENAMETOOLONG;
    memmove(walk->rest + length + 1, walk->rest, kept);
    memcpy(walk->rest, target, (size_t)length);
    walk->rest[length] = '/';
    return 0;
}

static int open_or_make(int folder, const char *name)
{
    int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    /* Only O_DIRECTORY wakes an automounter. */
    int found = openat(folder, name, flags | O_DIRECTORY);

    if (found >= 0 || (errno != ENOTDIR && errno != ENOENT))
        return found;
    if (errno == ENOENT && mkdirat(folder, name, 0775) && errno != EEXIST) {
        errno = errno == ENOENT ? EACCES : errno; /* as in /proc */
        return -1;
    }
    return openat(folder, name, flags);
}

/* Goes past the first slash. */
static int advance(struct walk *walk, char *slash)
{
    const char *after = slash + strspn(slash, "/");
    struct stat status;
    int next, error;

    *slash = '\0';
    next = *walk->rest ? open_or_make(walk->folder, walk->rest)
                       : open_or_make(root, root == AT_FDCWD ? "/" : ".");
    if (next < 0)
        return errno;
    memmove(walk->rest, after, strlen(after) + 1);
    if (fstat(next, &status)) {
        error = errno;
    } else if (S_ISDIR(status.st_mode)) {
        enter(walk, next, &status);
        return 0;
    } else {
        error = S_ISLNK(status.st_mode) ? follow(walk, next, &status) : ENOTDIR;
    }
    close(next);
    return error;
}

int open_folder_above(const char *path)
{
    struct walk walk = {.folder = AT_FDCWD};
    size_t start = *path == '/' ? 0 : strlen("./"), length = strlen(path);
    int error = 0;

    if (start + length >= sizeof walk.rest)
        return -ENAMETOOLONG;
    if (*path == '~' && (path[1] == '/' || !path[1]))
        return -ERROR_NO_HOME;
    if (!*basename(path))
        return -EISDIR;
    memcpy(walk.rest, "./", start);
    memcpy(walk.rest + start, path, length + 1);
    for (char *slash; !error && (slash = strchr(walk.rest, '/'));)
        error = advance(&walk, slash);
    if (error && walk.folder >= 0)
        close(walk.folder);
    return error ? -error : walk.folder;
}

int create_private(int folder, const char *name)
{
    int descriptor = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (descriptor < 0)
        return -errno;
    fchmod(descriptor, 0600); /* a umask may have taken the owner's own rights */
    return descriptor;
}

bool is_own_stream(const struct stat *status)
{
    return S_ISCHR(status->st_mode) || (S_ISFIFO(status->st_mode) && status->st_uid == geteuid());
}

int open_stream(const char *path, int flags)
{
    int folder = open_folder_above(path), descriptor, error;
    struct stat status;

    if (folder < 0)
        return folder;
    descriptor =
        openat(folder, basename(path), O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC | flags);
    error = errno;
    close(folder);
    if (descriptor < 0)
        return -error;
    if (!fstat(descriptor, &status) && is_own_stream(&status))
        return descriptor;
    close(descriptor);
    return -EACCES;
}

int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    struct span whole = {path, strlen(path)};
    uint64_t number;

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);

        if (!strncmp(path, folders[i], length) &&
            parse_count((struct span){path + length, whole.length - length}, &number))
            return number < INT_MAX ? (int)number : INT_MAX;
    }
    if (span_is(whole, "/dev/stdout"))
        return STDOUT_FILENO;
    return span_is(whole, "/dev/stderr") ? STDERR_FILENO : -1;
}

bool names_folder(const char *path, const char *extension)
{
    const char *dot = strrchr(basename(path), '.');
    struct stat status;

    return !*basename(path) || (!(dot && !strcmp(dot + 1, extension)) &&
                                !stat_path(path, &status, 0) && S_ISDIR(status.st_mode));
}

void add_numbered_path(struct buffer *name, const char *path, unsigned number)
{
    const char *dot = strrchr(basename(path), '.');
    size_t stem = dot && dot != basename(path) ? (size_t)(dot - path) : strlen(path);

    if (number)
        buffer_format(name, "%.*s.%u%s", (int)stem, path, number, path + stem);
    else
        buffer_add_text(name, path);
}

/* strerror may load a translation, with malloc and locks. */
const char *path_error_text(int error)
{
    static _Thread_local char other[24];

    switch (error) {
    case EACCES:
    case EPERM:
        return "Permission denied";
    case ENOENT:
        return "No such file or directory";
    case ENOTDIR:
        return "Not a directory";
    case EBADF:
        return "Bad file descriptor";
    case EISDIR:
        return "Is a directory";
    case ENOSPC:
        return "No space left on device";
    case EDQUOT:
        return "Disk quota exceeded";
    case EFBIG:
        return "File too large";
    case EROFS:
        return "Read-only file system";
    case ENAMETOOLONG:
        return "File name too long";
    case EPIPE:
    case ENXIO:
        return "Broken pipe: nobody is reading";
    case ETIMEDOUT:
        return "Timed out";
    case ENOMEM:
        return "Cannot allocate memory";
    case EMFILE:
    case ENFILE:
        return "Too many open files";
    case EIO:
        return "Input/output error";
    case ESTALE:
        return "Stale file handle";
    case ELOOP:
        return "Too many levels of symbolic links";
    case ERROR_FOREIGN_LINK:
        return "Another user's link in a shared folder is not followed; give the real path";
    case ERROR_RESERVE:
        return "No space left on device, beyond what memtrack leaves to the job";
    case ERROR_NO_HOME:
        return "HOME is not set, so ~ names no folder";
    case EEXIST:
        return "File exists";
    case EINVAL:
        return "Invalid argument";
    case EOPNOTSUPP:
        return "Operation not supported";
    case ENOTCONN:
        return "Transport endpoint is not connected";
    default:
        snprintf(other, sizeof other, "errno %d", error);
        return other;
    }
}
