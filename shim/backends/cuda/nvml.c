/* When to sample, and how to keep out of the way of the host's fork and exit. */
#include "shim/backends/cuda/nvml.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/backends/cuda/nvml_query.h"
#include "shim/backends/cuda/running.h"
#include "shim/process.h"
#include "shim/session.h"

#define PERIOD SECOND
#define IDLE_PERIOD (10 * SECOND)
#define SLOW (100 * MILLISECOND)
#define HUNG (500 * MILLISECOND)
#define FAILURE_PATIENCE (2 * SECOND)
#define SHORTEST_GAP (10 * MILLISECOND)

enum {
    GAP_GROWTH = 3,
    LONGEST_LULL_WAIT = 20 /* milliseconds */
};

static struct {
    _Atomic pid_t pid; /* of the process that has the thread */
    _Atomic bool stopped, was_slow, nudged;
    _Atomic uint32_t bell;            /* the thread sleeps on it */
    _Atomic uint32_t asked, answered; /* requests for a sample */
    _Atomic uint32_t forks;           /* in progress */
    _Atomic uint32_t busy;            /* the thread is inside NVML or the loader */
    _Atomic uint64_t busy_since;
    _Atomic int device_limit; /* above every watched id */
} sampler;

/* By device id. Only those below the limit are touched, so the rest costs no memory. */
static struct {
    _Atomic bool watched, wants_taken;
    _Atomic uint64_t taken;
    struct nvml_device device;
} slots[MAX_DEVICES];

static void ring_bell(void)
{
    sampler.bell++;
    futex_wake(&sampler.bell);
}

static bool busy_for(uint64_t duration)
{
    return sampler.busy && sampler.busy_since + duration < clock_now();
}

static void leave_nvml(void)
{
    sampler.busy = 0;
    futex_wake(&sampler.busy);
}

/* Either we see a fork or a stop here, or its thread sees that we are busy. */
static bool enter_nvml(void)
{
    for (;;) {
        sampler.busy_since = clock_now();
        sampler.busy = 1;
        if (!sampler.forks && !sampler.stopped)
            return true;
        leave_nvml();
        if (sampler.stopped)
            return false;
        nap(MILLISECOND);
    }
}

static void await_leaving(uint64_t limit)
{
    int saved = errno;

    for (uint64_t end = clock_now() + limit; sampler.busy && !busy_for(HUNG) && clock_now() < end;)
        futex_wait(&sampler.busy, 1, SLOW / 10);
    errno = saved;
}

/* A child must not inherit the loader's or NVML's locks from a thread that it does not have. */
void nvml_before_fork(void)
{
    sampler.forks++;
    await_leaving(HUNG);
}

void nvml_after_fork_in_parent(void)
{
    sampler.forks--;
}

/* The last moment at which the contexts still stand and NVML's destructors have not run. */
static void finish(void)
{
    if (sampler.pid != getpid() || sampler.stopped)
        return;
    nvml_hurry();
    nvml_stop();
    await_leaving(SLOW);
}

/* Returns how many events it published. */
static unsigned sample_devices(void)
{
    unsigned published = 0;
    bool slow = false;

    for (int id = 0; id < sampler.device_limit; id++) {
        struct event event = {.type = EVENT_USED, .device = (uint8_t)id};
        uint64_t began;
        bool known;

        if (!slots[id].watched || !enter_nvml())
            continue;
        if (atomic_exchange(&slots[id].wants_taken, false))
            slots[id].taken = nvml_query_taken(&slots[id].device);
        began = ring_head(&session.reporter.ring);
        known = nvml_query(&slots[id].device, &event);
        slow |= busy_for(SLOW);
        if (known) {
            event.handle = running_any();
            event.time = process_time();
            reporter_publish(&session.reporter, &event, began);
            published++;
        }
        leave_nvml();
    }
    sampler.was_slow = slow;
    return published;
}

/* A sample says most when no call is half done. */
static void await_lull(void)
{
    for (int i = 0; i < LONGEST_LULL_WAIT && running_any() && sampler.asked == sampler.answered;
         i++)
        nap(MILLISECOND);
}

/* Each nudged sample lengthens the gap before the next, up to the period, until a long rest. */
static uint64_t gap_after(uint64_t gap, uint64_t rest)
{
    if (sampler.was_slow)
        return PERIOD;
    if (!gap || rest >= IDLE_PERIOD)
        return SHORTEST_GAP;
    return gap < PERIOD / GAP_GROWTH ? gap * GAP_GROWTH : PERIOD;
}

static void sample_until_stopped(void)
{
    uint64_t next_look = 0, last_sample = 0, last_nudge = 0, gap = 0, quiet_head = 0;

    for (uint32_t bell = sampler.bell; !sampler.stopped; bell = sampler.bell) {
        uint64_t now = clock_now(), head = ring_head(&session.reporter.ring);
        bool wanted = sampler.asked != sampler.answered;
        bool nudged = sampler.nudged && !process_is_exiting();
        uint64_t due = nudged ? last_sample + gap : next_look;

        if (!wanted && now < due) {
            futex_wait(&sampler.bell, bell, due - now);
            continue;
        }
        if (wanted || nudged ||
            (!process_is_exiting() && (head != quiet_head || now >= last_sample + IDLE_PERIOD))) {
            uint32_t asked;

            await_lull();
            asked = sampler.asked;
            nudged = atomic_exchange(&sampler.nudged, false);
            quiet_head = head + sample_devices();
            last_sample = clock_now();
            if (nudged) {
                gap = gap_after(gap, now - last_nudge);
                last_nudge = now;
            }
            sampler.answered = asked;
            futex_wake(&sampler.answered);
        }
        next_look = clock_now() + PERIOD;
    }
}

static void *run(void *unused)
{
    enum nvml_load outcome = NVML_LOADER_IS_BUSY;

    for (uint64_t pause = MILLISECOND / 10; outcome == NVML_LOADER_IS_BUSY && enter_nvml();) {
        outcome = nvml_load();
        /* Again, to be ahead of the handlers that NVML has just registered. */
        if (outcome == NVML_LOADED)
            atexit(finish);
        leave_nvml();
        if (outcome == NVML_LOADER_IS_BUSY)
            nap(pause < SHORTEST_GAP ? pause *= 2 : pause);
    }
    if (outcome == NVML_LOADED)
        sample_until_stopped();
    sampler.stopped = true;
    futex_wake(&sampler.answered);
    return unused;
}

static void start(void)
{
    pthread_t thread;

    if (process_at_exit(finish) && thread_start(&thread, "memtrack-nvml", run, NULL))
        pthread_detach(thread);
    else
        sampler.stopped = true;
}

void nvml_watch(int device_id, const char *uuid)
{
    size_t length = strlen(uuid);
    int saved = errno, limit = sampler.device_limit;
    pid_t nobody = 0;

    if (!process_setup.settings.nvml || sampler.stopped || process_is_exiting() || device_id < 0 ||
        device_id >= MAX_DEVICES || !length || length >= sizeof slots->device.uuid ||
        slots[device_id].watched)
        return;
    while (limit <= device_id &&
           !atomic_compare_exchange_weak(&sampler.device_limit, &limit, device_id + 1))
        continue;
    memcpy(slots[device_id].device.uuid, uuid, length + 1);
    slots[device_id].watched = true;
    if (atomic_compare_exchange_strong(&sampler.pid, &nobody, getpid()))
        start();
    errno = saved;
}

static void await_sample(uint64_t limit)
{
    uint64_t end = clock_now() + limit;
    uint32_t request = ++sampler.asked;
    int saved = errno;

    ring_bell();
    for (;;) {
        uint32_t answered = sampler.answered;
        uint64_t now = clock_now();

        if ((int32_t)(answered - request) >= 0 || sampler.stopped || now >= end)
            break;
        futex_wait(&sampler.answered, answered, end - now);
    }
    errno = saved;
}

void nvml_hurry(void)
{
    if (sampler.pid == getpid() && !sampler.stopped && !sampler.was_slow && !busy_for(SLOW))
        await_sample(SLOW);
}

uint64_t nvml_taken(int device_id)
{
    if (device_id < 0 || device_id >= MAX_DEVICES || !slots[device_id].watched ||
        sampler.pid != getpid())
        return 0;
    /* A question that still stands has been waited for in vain. */
    if (!atomic_exchange(&slots[device_id].wants_taken, true) && !busy_for(FAILURE_PATIENCE))
        await_sample(FAILURE_PATIENCE);
    return slots[device_id].taken;
}

void nvml_nudge(void)
{
    if (sampler.pid && !sampler.nudged && !atomic_exchange(&sampler.nudged, true))
        ring_bell();
}

void nvml_stop(void)
{
    sampler.stopped = true;
    ring_bell();
}

void nvml_forget(void)
{
    bool locks_may_be_held = sampler.busy;

    memset(slots, 0, (size_t)sampler.device_limit * sizeof *slots);
    memset(&sampler, 0, sizeof sampler);
    running_forget();
    sampler.stopped = locks_may_be_held;
}
