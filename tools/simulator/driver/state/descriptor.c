#include "tools/simulator/driver/state/descriptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A descriptor that keeps a handle's memory until its last copy is closed. */
struct export
{
    struct object object;
    struct physical *physical;
    off_t position;
};

static int tickets = -1;
static struct object_class export_class = {.size = sizeof(struct export)};

CUresult descriptor_open(const void *ticket, size_t size, int *descriptor)
{
    if (tickets < 0)
        tickets = memfd_create("simulated-cuda-export", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", tickets);
    int file = open(path, O_RDWR | O_CLOEXEC);
    REQUIRE(file >= 0, OPERATING_SYSTEM);
    struct flock lock = {.l_type = F_RDLCK, .l_start = lseek(file, 0, SEEK_END), .l_len = 1};
    if (pwrite(file, ticket, size, lock.l_start) == (ssize_t)size &&
        !fcntl(file, F_OFD_SETLK, &lock))
        return ANSWER(descriptor, file);
    close(file);
    return CUDA_ERROR_OPERATING_SYSTEM;
}

void descriptor_hold(int descriptor, struct physical *physical)
{
    struct export *item = object_new(&export_class);
    item->physical = physical;
    item->position = lseek(descriptor, 0, SEEK_CUR);
    physical->holds++;
}

void exports_sweep(void)
{
    for (struct export *item = NULL; (item = object_next(&export_class, item));) {
        struct flock lock = {.l_type = F_WRLCK, .l_start = item->position, .l_len = 1};
        if (!fcntl(tickets, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK) {
            object_delete(item);
            physical_let_go(item->physical);
        }
    }
}
