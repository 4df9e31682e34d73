/* A preload that stands for a bad disk under MEMTRACK_OUTPUT, since mounting one takes privileges.
 * TEST_FAILING_CALL=open makes it read-only; with `write` it is full after its first KiB. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fails(const char *call, const char *path)
{
    const char *failing = getenv("TEST_FAILING_CALL"), *folder = getenv("MEMTRACK_OUTPUT");

    return failing && folder && !strcmp(failing, call) && !strncmp(path, folder, strlen(folder));
}

static bool fails_on(const char *call, int descriptor)
{
    char link[64], path[4096] = "";

    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && fails(call, path);
}

int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    mode_t mode;

    va_start(rest, flags);
    mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (!(flags & O_CREAT) || !fails_on("open", folder))
        return (int)syscall(SYS_openat, folder, path, flags, mode);
    errno = EROFS;
    return -1;
}

ssize_t write(int descriptor, const void *data, size_t length)
{
    static size_t room = 1024;

    if (fails_on("write", descriptor)) {
        if (!room) {
            errno = ENOSPC;
            return -1;
        }
        length = length < room ? length : room;
        room -= length;
    }
    return syscall(SYS_write, descriptor, data, length);
}
