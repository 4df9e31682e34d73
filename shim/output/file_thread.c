#include "shim/output/file_thread.h"

#include <string.h>

#include "shim/output/files.h"
#include "shim/process/process.h"
#include "tracker/base/os.h"

#define TASK_PATIENCE (2 * SECOND)

enum clerk_state {
    CLERK_ABSENT,
    CLERK_IDLE,
    CLERK_CLAIMED,
    CLERK_BUSY
};

static struct {
    _Atomic uint32_t state;
    _Atomic uint32_t callers; /* in clerk_run, which goes before clerk_post */
    _Atomic uint32_t progress;
    _Atomic bool dismissed;
    void (*task)(void);
} clerk;

static bool change_state(uint32_t from, uint32_t to)
{
    bool changed = atomic_compare_exchange_strong(&clerk.state, &from, to);

    futex_wake(&clerk.state);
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
    files_unshare_descriptors(writes_files());
    for (uint32_t state; (state = clerk.state) != CLERK_ABSENT;) {
        if (state == CLERK_BUSY) {
            clerk.task();
            change_state(CLERK_BUSY, CLERK_IDLE);
        } else if (!clerk.dismissed || !change_state(CLERK_IDLE, CLERK_ABSENT)) {
            futex_wait(&clerk.state, state, FOREVER);
        }
    }
    return unused;
}

void clerk_start(void)
{
    pthread_t thread;

    clerk.state = CLERK_IDLE;
    if (thread_start(&thread, "memtrack-files", run, NULL))
        pthread_detach(thread);
    else
        clerk.state = CLERK_ABSENT;
    /* The job's next call may be chroot. */
    if (writes_files())
        clerk_run(do_nothing);
}

void clerk_stop(void)
{
    clerk.dismissed = true;
    change_state(CLERK_IDLE, CLERK_ABSENT);
}

void clerk_forget(void)
{
    memset(&clerk, 0, sizeof clerk);
}

bool clerk_is_busy(void)
{
    return clerk.state >= CLERK_CLAIMED;
}

static bool hand_over(void (*task)(void))
{
    if (!change_state(CLERK_IDLE, CLERK_CLAIMED))
        return false;
    clerk.task = task;
    return change_state(CLERK_CLAIMED, CLERK_BUSY);
}

bool clerk_post(void (*task)(void))
{
    return !clerk.callers && hand_over(task);
}

void clerk_note_progress(void)
{
    clerk.progress++;
}

bool clerk_await(void)
{
    struct patience patience = patience_of(TASK_PATIENCE);

    for (uint32_t seen = clerk.progress; clerk_is_busy() && patience_remains(&patience);) {
        futex_wait(&clerk.state, CLERK_BUSY, PATIENCE_STEP);
        if (seen != clerk.progress)
            patience = patience_of(TASK_PATIENCE);
        seen = clerk.progress;
    }
    return !clerk_is_busy();
}

bool clerk_run(void (*task)(void))
{
    bool done = false;

    clerk.callers++;
    while (!done && clerk_await()) {
        if (hand_over(task)) {
            done = clerk_await();
            break;
        }
        if ((done = clerk.state == CLERK_ABSENT))
            task();
    }
    clerk.callers--;
    return done;
}
