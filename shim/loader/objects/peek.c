#include "shim/loader/objects/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "shim/core/at_load.h"

enum {
    PIECE = 256 /* divides a page, so that a text is never read into the next one */
};

AT_LOAD static bool is_locked;

void peek_set_locked(bool locked)
{
    is_locked = locked;
}

/* For sandboxes and emulators without process_vm_readv. With no descriptor to spare either, the
 * memory is trusted to stay: the host's call must not fail. */
static bool through_pipe(void *to, const void *from, size_t bytes)
{
    int ends[2];
    bool copied;

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
        return memcpy(to, from, bytes);
    copied = syscall(SYS_write, ends[1], from, bytes) == (long)bytes &&
             read(ends[0], to, bytes) == (long)bytes;
    close(ends[0]);
    close(ends[1]);
    return copied;
}

bool peek_by_kernel(void *to, const void *from, size_t bytes)
{
    /* By the thread's id, since the main thread may have ended. */
    long copied = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &(struct iovec){to, bytes}, 1L,
                          &(struct iovec){(void *)from, bytes}, 1L, 0L);

    return copied < 0 && errno != EFAULT ? through_pipe(to, from, bytes) : copied == (long)bytes;
}

bool peek(void *to, const void *from, size_t bytes)
{
    return from && (is_locked ? memcpy(to, from, bytes) != NULL : peek_by_kernel(to, from, bytes));
}

/* The next piece of a text, and its length; 0 when the memory has gone. */
static size_t peek_piece(char *to, size_t room, const char *from)
{
    size_t bytes = is_locked && from ? strnlen(from, room) + 1 : PIECE - (uintptr_t)from % PIECE;

    bytes = bytes < room ? bytes : room;
    return peek(to, from, bytes) ? bytes : 0;
}

bool peek_text(char *to, size_t room, const char *from)
{
    for (size_t at = 0, bytes; at < room && (bytes = peek_piece(to + at, room - at, from + at));
         at += bytes) {
        if (memchr(to + at, '\0', bytes))
            return true;
    }
    return false;
}

bool peek_equals(const char *from, const char *text)
{
    char piece[PIECE / 4];

    for (size_t bytes;
         (bytes = peek_piece(piece, sizeof piece, from)) && !strncmp(piece, text, bytes);
         from += bytes, text += bytes) {
        if (memchr(piece, '\0', bytes))
            return true;
    }
    return false;
}
