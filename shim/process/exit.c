#include "shim/process/exit.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "shim/core/exiting.h"
#include "shim/core/export.h"
#include "shim/core/fork.h"
#include "shim/holders/at_exit.h"
#include "shim/loader/dl_calls/namespaces.h"
#include "shim/loader/libc.h"
#include "shim/loader/objects/modules.h"
#include "shim/loader/vendor.h"
#include "shim/process/lifecycle.h"

/* What C++ uses for thread_local objects. exit runs the calling thread's before any handler. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

AT_LOAD static pthread_key_t main_thread_key;
AT_LOAD static bool has_main_thread_key, lacks_exit_handler;

static void note_main_thread_exit(void *unused)
{
    (void)unused;
    process_begin_exit();
    TELL_VENDORS(before_exit_handlers);
}

static void main_thread_ended(void *unused)
{
    (void)unused;
    process_cancel_exit();
    lifecycle_lose_main_thread();
}

static void mark_main_thread(void)
{
    if (has_main_thread_key)
        pthread_setspecific(main_thread_key, &main_thread_key);
}
AFTER_FORK(mark_main_thread);

static void report_at_exit(int status, void *unused)
{
    (void)unused;
    namespaces_check();
    lifecycle_exit(status);
}

/* glibc passes these to a handler of quick_exit, as to one of __cxa_atexit. */
static void report_at_quick_exit(void *unused, int status)
{
    (void)unused;
    lifecycle_exit(status);
}

/* A handler that is added from here runs once every destructor has. */
__attribute__((destructor)) static void on_unload(void)
{
    if (lacks_exit_handler && on_exit(report_at_exit, NULL))
        lifecycle_end();
}

void exit_install_handlers(void)
{
    /* Added before main, this runs after every library's destructor. */
    lacks_exit_handler = modules_came_late() || on_exit(report_at_exit, NULL);
    at_quick_exit((void (*)(void))report_at_quick_exit);
}

void exit_watch_main_thread(void)
{
    if (syscall(SYS_gettid) == getpid()) {
        __cxa_thread_atexit_impl(note_main_thread_exit, NULL, &main_thread_key);
        has_main_thread_key = pthread_key_create(&main_thread_key, main_thread_ended) == 0;
        mark_main_thread();
    }
}

/* Python's multiprocessing ends every worker this way. */
EXPORT void _exit(int status)
{
    holders_before_sudden_exit(__builtin_return_address(0));
    lifecycle_exit(status);
    NEXT(_exit)(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
