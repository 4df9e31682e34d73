#include "shim/process/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/api/api.h"
#include "shim/core/at_load.h"
#include "shim/core/devices.h"
#include "shim/core/export.h"
#include "shim/core/fork.h"
#include "shim/core/identity.h"
#include "shim/core/notes.h"
#include "shim/core/scopes.h"
#include "shim/core/session.h"
#include "shim/loader/libc.h"
#include "shim/loader/locks.h"
#include "shim/loader/namespaces.h"
#include "shim/loader/vendor.h"
#include "shim/output/alert.h"
#include "shim/output/console.h"
#include "shim/output/file_thread.h"
#include "shim/output/report_writer.h"
#include "shim/output/trace_writer.h"
#include "shim/process/fork.h"
#include "shim/process/signals/dispositions.h"
#include "shim/stacks/stacks.h"
#include "shim/vendors/cuda/nvml/sampler.h"
#include "shim/vendors/cuda/nvtx/ranges.h"

#define REGISTRATION_TIMEOUT (100 * MILLISECOND)

enum {
    MOST_EXIT_WATCHES = 64
};

/* What C++ uses for thread_local objects. exit runs the calling thread's before any handler. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

struct process_setup process_setup;
AT_LOAD static _Atomic bool exiting;
AT_LOAD static _Atomic uint32_t registrations; /* in progress */
AT_LOAD static pthread_key_t main_thread_key;
AT_LOAD static bool has_main_thread_key, lacks_exit_handler;

bool process_is_exiting(void)
{
    return exiting;
}

/* The last sample is taken before the runtime releases its contexts. */
static void note_exit(void)
{
    if (!exiting && session_is_running())
        nvml_hurry();
    exiting = true;
}

static void note_main_thread_exit(void *unused)
{
    (void)unused;
    note_exit();
    nvml_await_guard();
}

static void *register_handler(void *handler)
{
    atexit((void (*)(void))handler);
    registrations--;
    futex_wake(&registrations);
    return NULL;
}

/* A child may have been forked while another thread held the lock of atexit. So there the call is
 * left to a thread that can be stuck for good. */
bool process_at_exit(void (*handler)(void))
{
    struct timeout timeout = timeout_of(REGISTRATION_TIMEOUT);
    pthread_t thread;

    if (!process_setup.is_forked)
        return atexit(handler) == 0;
    registrations++;
    if (!thread_start(&thread, "memtrack-atexit", register_handler, (void *)handler)) {
        registrations--;
        return false;
    }
    pthread_detach(thread);
    for (uint32_t left; (left = registrations) && timeout_remains(&timeout);)
        futex_wait(&registrations, left, TIMEOUT_STEP);
    return true;
}

void process_watch_for_exit(void)
{
    static _Atomic unsigned watches;

    if (watches < MOST_EXIT_WATCHES && watches++ < MOST_EXIT_WATCHES)
        process_at_exit(note_exit);
}

static void main_thread_ended(void *unused)
{
    (void)unused;
    exiting = false;
    session_lose_main_thread();
}

static void mark_main_thread(void)
{
    if (has_main_thread_key)
        pthread_setspecific(main_thread_key, &main_thread_key);
}

static void start_clock(void)
{
    process_setup.origin = clock_now();
    process_setup.started = clock_read(CLOCK_REALTIME);
}

static void after_fork_in_child(void)
{
    process_setup.is_forked = true;
    registrations = 0;
    start_clock();
    mark_main_thread();
}
AFTER_FORK(after_fork_in_child);

static void report_at_exit(int status, void *unused)
{
    (void)unused;
    namespaces_check();
    session_exit(status);
}

/* glibc passes these to a handler of quick_exit, as to one of __cxa_atexit. */
static void report_at_quick_exit(void *unused, int status)
{
    (void)unused;
    session_exit(status);
}

__attribute__((destructor)) static void on_unload(void)
{
    if (lacks_exit_handler)
        session_end();
}

static void remember_folders(void)
{
    const char *home = getenv("HOME");

    if (!getcwd(process_setup.folder, sizeof process_setup.folder))
        *process_setup.folder = '\0';
    snprintf(process_setup.home, sizeof process_setup.home, "%s", home ? home : "~");
}

static void prepare(void)
{
    const struct settings *settings = &process_setup.settings;

    start_clock();
    console_remember();
    /* In a set-uid program the environment is a stranger's. */
    settings_read(&process_setup.settings, getauxval(AT_SECURE) ? NULL : environ,
                  &process_setup.complaints);
    settings_mention_bare_word(settings, &process_setup.complaints);
    if (*settings->output || *settings->metrics || settings->report.to == TO_FILE)
        remember_folders();
    loader_find_locks();
    fork_install_handlers();
    /* Unlike our own destructor, this runs after every library's. */
    lacks_exit_handler = on_exit(report_at_exit, NULL) != 0;
    at_quick_exit((void (*)(void))report_at_quick_exit);
}

void process_prepare(void)
{
    AT_LOAD static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare);
}

__attribute__((constructor)) static void on_load(int argc, char **argv)
{
    int saved = errno;

    process_prepare();
    identity_remember_command(argc, argv);
    nvtx_offer();
    dispositions_prepare();
    if (syscall(SYS_gettid) == getpid()) {
        __cxa_thread_atexit_impl(note_main_thread_exit, NULL, &process_setup);
        has_main_thread_key = pthread_key_create(&main_thread_key, main_thread_ended) == 0;
        mark_main_thread();
    }
    errno = saved;
}

/* Python's multiprocessing ends every worker this way. */
EXPORT void _exit(int status)
{
    session_exit(status);
    NEXT(_exit)(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
