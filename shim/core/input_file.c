#include "shim/core/input_file.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    OUT_OF_THE_WAY = 48 /* above what a host that closed everything opens next */
};

bool input_open(struct input *input, const char *path)
{
    int moved;

    if (stat(path, &input->status) != 0 || !S_ISREG(input->status.st_mode))
        return false;
    input->descriptor = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (input->descriptor < 0 || fstat(input->descriptor, &input->status) != 0)
        return false;
    moved = fcntl(input->descriptor, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    if (moved >= 0) {
        input_close(input);
        input->descriptor = moved;
    }
    return true;
}

size_t input_read(const struct input *input, void *data, size_t bytes, uint64_t offset)
{
    long got = syscall(SYS_pread64, input->descriptor, data, bytes, offset);

    return got < 0 ? 0 : (size_t)got;
}

bool input_is_open(const struct input *input)
{
    struct stat now;

    return fstat(input->descriptor, &now) == 0 && now.st_dev == input->status.st_dev &&
           now.st_ino == input->status.st_ino;
}

void input_close(const struct input *input)
{
    if (input_is_open(input))
        syscall(SYS_close, input->descriptor);
}
