#include "shim/output/safe_write.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "shim/core/session.h"
#include "shim/output/file_thread.h"
#include "tracker/base/fatal_signals.h"
#include "tracker/base/memory.h"
#include "tracker/base/os.h"

#define READER_TIMEOUT (10 * SECOND)
#define TIMEOUT_AT_SIGNAL SECOND

/* The inode of a pipe that has had its ten seconds, until it takes something. */
static _Atomic ino_t stalled;

/* The write raised this signal for our thread; take it before the mask is lifted. */
static void swallow(int number, const sigset_t *pending_before)
{
    sigset_t only;

    if (sigismember(pending_before, number))
        return;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigtimedwait(&only, NULL, &(struct timespec){0});
}

static bool is_writable(int descriptor, uint64_t timeout)
{
    struct pollfd request = {.fd = descriptor, .events = POLLOUT};

    return descriptor < 0 || poll(&request, 1, (int)(timeout / MILLISECOND)) > 0;
}

bool is_ready(int descriptor)
{
    return is_writable(descriptor, 0);
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking, unless another process that
 * shares it is quicker. Only newer kernels can rule that out. */
static ssize_t write_piece(int descriptor, const char *data, size_t length)
{
    struct iovec piece = {(void *)data, length < PIPE_BUF ? length : PIPE_BUF};
    ssize_t written;

    if (!is_ready(descriptor)) {
        errno = EAGAIN;
        return -1;
    }
    written = pwritev2(descriptor, &piece, 1, -1, RWF_NOWAIT);
    return written >= 0 || errno == EAGAIN ? written : write(descriptor, data, piece.iov_len);
}

int write_now(int descriptor, const void *data, size_t length, size_t *sent)
{
    struct stat status = {0};
    bool may_block = fstat(descriptor, &status) || !S_ISREG(status.st_mode);
    sigset_t pending;

    sigpending(&pending);
    while (*sent < length) {
        const char *rest = (const char *)data + *sent;
        ssize_t written = may_block ? write_piece(descriptor, rest, length - *sent)
                                    : write(descriptor, rest, length - *sent);
        int error = written ? errno : EIO;

        if (written > 0) {
            *sent += (size_t)written;
            atomic_compare_exchange_strong(&stalled, &(ino_t){status.st_ino}, 0);
        } else if (error != EINTR) {
            if (error == EPIPE || error == EFBIG)
                swallow(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
            return error == EAGAIN && !may_block ? EIO : error;
        }
    }
    return 0;
}

/* In a job with one thread, our signal guard holds it back. */
static bool fatal_signal_waits(void)
{
#define X(name) name,
    static const int signals[] = {FATAL_SIGNALS(X)};
#undef X
    sigset_t pending;

    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;

        if (sigismember(&pending, signals[i]) && !sigaction(signals[i], NULL, &action) &&
            action.sa_handler == SIG_DFL)
            return true;
    }
    return session_fatal_signal();
}

bool await_reader(int descriptor)
{
    struct timeout timeout = timeout_of(READER_TIMEOUT);
    struct stat status = {0};

    fstat(descriptor, &status);
    while (!is_writable(descriptor, TIMEOUT_STEP)) {
        if (!timeout_remains(&timeout) || (stalled && stalled == status.st_ino)) {
            stalled = status.st_ino;
            return false;
        }
        if (READER_TIMEOUT - timeout.left >= TIMEOUT_AT_SIGNAL && fatal_signal_waits())
            return false;
        file_thread_note_progress(); /* this may be the file thread, at a named pipe */
    }
    return true;
}

int write_all(int descriptor, const void *data, size_t length)
{
    size_t sent = 0;
    int error;

    while ((error = write_now(descriptor, data, length, &sent)) == EAGAIN) {
        if (!await_reader(descriptor))
            return ETIMEDOUT;
    }
    return error;
}
