/* A number does not identify a descriptor: it can be duplicated, closed and reused. Nor does its
 * inode, which a driver may share among all its exports. So each export is marked with a read lock
 * on one byte far past its end, which the kernel drops with the last copy of the descriptor. */
#include "shim/core/handle_holds.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/fork.h"
#include "shim/core/notes.h"
#include "shim/core/session.h"

/* Above any vendor's handle, and still a file offset. */
#define FIRST_NAME (UINT64_C(1) << 62)
#define NO_NAME (FIRST_NAME - 1) /* since 0 can be a handle */
#define LOCK_TIMEOUT (200 * MILLISECOND)

struct exported {
    uint64_t name; /* also the byte that is locked */
    uint64_t handle;
    dev_t filesystem;
    ino_t inode;
    int descriptor; /* the last that was seen to have the inode */
    uint16_t space;
    bool is_marked, is_watched;
};

static struct {
    pthread_mutex_t lock;
    VECTOR(struct exported) items;
    _Atomic bool in_use;
    _Atomic uint64_t last_name;
} exports;

_Atomic uint32_t holds_watched;

/* Names start at random, since other processes lock the same inode. */
static uint64_t new_name(void)
{
    uint64_t none = 0;

    atomic_compare_exchange_strong(&exports.last_name, &none,
                                   hash_mix(clock_now(), (uint32_t)getpid()));
    return FIRST_NAME | (++exports.last_name * HOLD_NAMES) % FIRST_NAME;
}

static void publish(uint64_t began, struct event *event)
{
    if (session_is_running())
        session_publish_since(event, began);
}

static uint64_t begin(uint64_t began, struct event hold)
{
    hold.type = EVENT_HOLD;
    hold.address = new_name();
    publish(began, &hold);
    return hold.address;
}

uint64_t holds_begin(uint64_t began, uint16_t space, uint64_t handle)
{
    return begin(began, (struct event){.space = space, .handle = handle});
}

uint64_t holds_begin_on_range(uint64_t began, uint16_t space, uint64_t start, uint64_t bytes)
{
    return begin(began, (struct event){.space = space, .range_start = start, .size = bytes});
}

void holds_end(uint16_t space, uint64_t name)
{
    if (session_is_running())
        session_publish(&(struct event){
            .type = EVENT_FREE, .space = space, .address = name, .flags = FLAG_UNCOUNTED});
}

static bool has_inode(int descriptor, const struct exported *entry)
{
    struct stat status;

    return !fstat(descriptor, &status) && status.st_dev == entry->filesystem &&
           status.st_ino == entry->inode;
}

static bool find_inode(struct exported *entry)
{
    int folder = open("/proc/thread-self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[1024];
    bool found = false;
    long length = -1;

    while (folder >= 0 && !found &&
           (length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (char *at = entries; !found && at < entries + length;) {
            const char *name = at + offsetof(struct dirent64, d_name);

            entry->descriptor = (int)strtol(name, NULL, 10);
            found = *name != '.' && has_inode(entry->descriptor, entry);
            at += *(unsigned short *)(at + offsetof(struct dirent64, d_reclen));
        }
    }
    if (length < 0)
        note(NOTE_INEXACT, "the job's descriptors could not be listed, so a copy of an exported "
                           "one may still hold memory that counts as freed");
    if (folder >= 0)
        close(folder);
    return found;
}

static struct flock mark_of(const struct exported *entry, short type)
{
    return (struct flock){.l_type = type, .l_start = (off_t)entry->name, .l_len = 1};
}

static bool is_open(struct exported *entry)
{
    struct flock mark = mark_of(entry, F_WRLCK);

    if (!has_inode(entry->descriptor, entry) && !find_inode(entry))
        return false;
    return !entry->is_marked || fcntl(entry->descriptor, F_GETLK, &mark) || mark.l_type != F_UNLCK;
}

/* Checks the exports of `handle`, or for NULL the watched ones. */
static void end_closed(uint16_t space, const uint64_t *handle, bool watch)
{
    for (size_t i = exports.items.count; i-- > 0;) {
        struct exported *entry = &exports.items.items[i];

        if (handle ? entry->space != space || entry->handle != *handle : !entry->is_watched)
            continue;
        if (!is_open(entry)) {
            holds_end(entry->space, entry->name);
            holds_watched -= entry->is_watched;
            *entry = exports.items.items[--exports.items.count];
        } else if (watch && !entry->is_watched) {
            entry->is_watched = true;
            holds_watched++;
            if (!entry->is_marked)
                note(NOTE_INEXACT, "a handle was released after its export, and whether that "
                                   "descriptor still holds the memory cannot be told");
        }
    }
}

static void enter(struct signal_guard *signal_guard)
{
    signal_guard_enter(signal_guard);
    pthread_mutex_lock(&exports.lock);
}

static void leave(const struct signal_guard *signal_guard)
{
    pthread_mutex_unlock(&exports.lock);
    signal_guard_leave(signal_guard);
}

void holds_exported(uint64_t began, uint16_t space, uint64_t handle, int descriptor)
{
    struct exported entry = {.handle = handle, .descriptor = descriptor, .space = space};
    struct signal_guard signal_guard;
    struct stat status = {0};
    struct flock mark;

    if (!session_is_running())
        return;
    enter(&signal_guard);
    end_closed(space, &handle, false); /* so that exporting in a loop costs no memory */
    entry.name = holds_begin(began, space, handle);
    mark = mark_of(&entry, F_RDLCK);
    entry.is_marked = !fstat(descriptor, &status) && !fcntl(descriptor, F_OFD_SETLK, &mark);
    entry.filesystem = status.st_dev;
    entry.inode = status.st_ino;
    if (!vector_push(&exports.items, entry))
        note(NOTE_INEXACT, "memtrack ran out of host memory and lost track of an exported handle");
    exports.in_use = true;
    leave(&signal_guard);
}

/* The kernel lists a descriptor's own locks. Only a mark is a number of that size. */
static uint64_t read_mark(int descriptor)
{
    char path[48], text[512];
    uint64_t mark = 0;
    ssize_t length = 0;
    int file;

    snprintf(path, sizeof path, "/proc/thread-self/fdinfo/%d", descriptor);
    if ((file = open(path, O_RDONLY | O_CLOEXEC)) >= 0) {
        length = read(file, text, sizeof text - 1);
        close(file);
    }
    text[length > 0 ? length : 0] = '\0';
    for (const char *word = strstr(text, "OFDLCK"); word && mark / FIRST_NAME != 1;
         word = strchr(word + 1, ' '))
        mark = strtoull(word, NULL, 10);
    return mark / FIRST_NAME == 1 ? mark : NO_NAME;
}

/* Another process's mark is a name that the ledger does not know, so its memory stays its own. */
void holds_imported(uint64_t began, uint16_t space, uint64_t handle, int descriptor)
{
    struct event event = {.type = EVENT_HOLD, .space = space, .address = handle, .handle = NO_NAME};
    struct signal_guard signal_guard;

    if (exports.in_use) {
        signal_guard_enter(&signal_guard);
        event.handle = read_mark(descriptor);
        signal_guard_leave(&signal_guard);
    }
    publish(began, &event);
}

void holds_released(uint16_t space, uint64_t handle)
{
    struct signal_guard signal_guard;

    if (!exports.in_use)
        return;
    enter(&signal_guard);
    end_closed(space, &handle, true);
    leave(&signal_guard);
}

/* A report must not wait for ever for a thread that has crashed with the lock. */
void holds_end_closed(void)
{
    struct timeout timeout = timeout_of(LOCK_TIMEOUT);
    struct signal_guard signal_guard;
    int saved = errno, busy;

    signal_guard_enter(&signal_guard);
    while ((busy = pthread_mutex_trylock(&exports.lock)) && timeout_remains(&timeout))
        nap(MILLISECOND / 20);
    if (!busy) {
        end_closed(0, NULL, false);
        pthread_mutex_unlock(&exports.lock);
    }
    signal_guard_leave(&signal_guard);
    errno = saved;
}

static void forget_exports(void)
{
    memset(&exports, 0, sizeof exports);
    holds_watched = 0;
}
AFTER_FORK(forget_exports);
