#include "shim/output/disk_space.h"

#include <linux/quota.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_quotactl_fd
#define SYS_quotactl_fd 443
#endif

#define RESERVED_BYTES (UINT64_C(1) << 30)
#define UNLIMITED (UINT64_MAX / 2)
enum {
    RESERVED_FILES = 64,
    LARGEST_SHARE = 8,
    SHARE_OF_THE_RESERVE = 32,
    LAST_BYTES = 4 << 20,
    ONE_BLOCK = 4096
};

struct supply {
    uint64_t size, free;
};

struct disk {
    struct supply bytes, files;
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* A size of 0 is how a file system or a quota says that it sets no limit. */
static void narrow(struct supply *supply, uint64_t size, uint64_t free)
{
    if (size)
        *supply = (struct supply){least(supply->size, size), least(supply->free, free)};
}

static void narrow_to_quota(struct disk *disk, int descriptor, int type, unsigned id)
{
    struct if_dqblk quota = {0};
    uint64_t bytes, files;

    if (syscall(SYS_quotactl_fd, descriptor, QCMD((unsigned)Q_GETQUOTA, type), id, &quota))
        return;
    bytes = (quota.dqb_bsoftlimit ? quota.dqb_bsoftlimit : quota.dqb_bhardlimit) * QIF_DQBLKSIZE;
    files = quota.dqb_isoftlimit ? quota.dqb_isoftlimit : quota.dqb_ihardlimit;
    narrow(&disk->bytes, bytes, bytes - least(bytes, quota.dqb_curspace));
    narrow(&disk->files, files, files - least(files, quota.dqb_curinodes));
}

/* A project's quota shows in statfs; a user's or a group's does not. */
static struct disk measure(int descriptor)
{
    struct disk disk = {{UNLIMITED, UNLIMITED}, {UNLIMITED, UNLIMITED}};
    struct statfs status;

    if (!fstatfs(descriptor, &status)) {
        uint64_t block = (uint64_t)(status.f_frsize ? status.f_frsize : status.f_bsize);

        narrow(&disk.bytes, status.f_blocks * block, status.f_bavail * block);
        narrow(&disk.files, status.f_files, status.f_ffree);
    }
    narrow_to_quota(&disk, descriptor, USRQUOTA, geteuid());
    narrow_to_quota(&disk, descriptor, GRPQUOTA, getegid());
    return disk;
}

uint64_t disk_space_allowance(int descriptor, uint64_t held)
{
    struct supply bytes = measure(descriptor).bytes;
    uint64_t reserve = least(RESERVED_BYTES, bytes.size / 4 * 3), room = bytes.free + held;
    uint64_t share = least(room - least(room, reserve), room / LARGEST_SHARE);

    /* Many processes' shares add up, and the last few MiB have no room for that. */
    return most(share, room < LAST_BYTES ? ONE_BLOCK : room / SHARE_OF_THE_RESERVE);
}

bool disk_space_allows_new_file(int descriptor)
{
    struct supply files = measure(descriptor).files;

    return files.free > least(RESERVED_FILES, files.size / 2);
}
