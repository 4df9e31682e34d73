#include "shim/output/file_thread.h"

#include <string.h>

#include "shim/core/fork.h"
#include "shim/core/setup.h"
#include "shim/output/own_descriptors.h"
#include "tracker/base/os.h"

#define TASK_TIMEOUT (2 * SECOND)

enum file_thread_state {
    FILE_THREAD_ABSENT,
    FILE_THREAD_IDLE,
    FILE_THREAD_CLAIMED,
    FILE_THREAD_BUSY
};

static struct {
    _Atomic uint32_t state;
    _Atomic uint32_t callers; /* in file_thread_run, which goes before file_thread_post */
    _Atomic uint32_t progress;
    _Atomic bool dismissed;
    void (*task)(void);
} file_thread;

static bool change_state(uint32_t from, uint32_t to)
{
    bool changed = atomic_compare_exchange_strong(&file_thread.state, &from, to);

    futex_wake(&file_thread.state);
    return changed;
}

static bool writes_files(void)
{
    const struct settings *settings = &process_setup.settings;

    return *settings->output || *settings->metrics || settings->report.to == TO_FILE;
}

static void do_nothing(void)
{
}

static void *run(void *unused)
{
    own_descriptors_start(writes_files());
    for (uint32_t state; (state = file_thread.state) != FILE_THREAD_ABSENT;) {
        if (state == FILE_THREAD_BUSY) {
            file_thread.task();
            change_state(FILE_THREAD_BUSY, FILE_THREAD_IDLE);
        } else if (!file_thread.dismissed || !change_state(FILE_THREAD_IDLE, FILE_THREAD_ABSENT)) {
            futex_wait(&file_thread.state, state, FOREVER);
        }
    }
    return unused;
}

void file_thread_start(void)
{
    pthread_t thread;

    file_thread.state = FILE_THREAD_IDLE;
    if (thread_start(&thread, "memtrack-files", run, NULL))
        pthread_detach(thread);
    else
        file_thread.state = FILE_THREAD_ABSENT;
    /* The job's next call may be chroot. */
    if (writes_files())
        file_thread_run(do_nothing);
}

void file_thread_stop(void)
{
    file_thread.dismissed = true;
    change_state(FILE_THREAD_IDLE, FILE_THREAD_ABSENT);
}

static void forget_thread(void)
{
    memset(&file_thread, 0, sizeof file_thread);
}
AFTER_FORK(forget_thread);

bool file_thread_is_busy(void)
{
    return file_thread.state >= FILE_THREAD_CLAIMED;
}

static bool hand_over(void (*task)(void))
{
    if (!change_state(FILE_THREAD_IDLE, FILE_THREAD_CLAIMED))
        return false;
    file_thread.task = task;
    return change_state(FILE_THREAD_CLAIMED, FILE_THREAD_BUSY);
}

bool file_thread_post(void (*task)(void))
{
    return !file_thread.callers && hand_over(task);
}

void file_thread_note_progress(void)
{
    file_thread.progress++;
}

bool file_thread_await(void)
{
    struct timeout timeout = timeout_of(TASK_TIMEOUT);

    for (uint32_t seen = file_thread.progress;
         file_thread_is_busy() && timeout_remains(&timeout);) {
        futex_wait(&file_thread.state, FILE_THREAD_BUSY, TIMEOUT_STEP);
        if (seen != file_thread.progress)
            timeout = timeout_of(TASK_TIMEOUT);
        seen = file_thread.progress;
    }
    return !file_thread_is_busy();
}

bool file_thread_run(void (*task)(void))
{
    bool done = false;

    file_thread.callers++;
    while (!done && file_thread_await()) {
        if (hand_over(task)) {
            done = file_thread_await();
            break;
        }
        if ((done = file_thread.state == FILE_THREAD_ABSENT))
            task();
    }
    file_thread.callers--;
    return done;
}
