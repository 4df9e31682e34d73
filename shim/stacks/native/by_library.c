/* The unwinders that know every kind of frame. They are loaded when a stack first needs one. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <ucontext.h>
#include <unwind.h>

#include "shim/core/fork.h"
#include "shim/loader/libc.h"
#include "shim/loader/next.h"
#include "shim/loader/objects/got_slots.h"
#include "shim/stacks/native/walk.h"
#include "tracker/base/os.h"

#define LOAD_TIMEOUT (250 * MILLISECOND)
#define LONGEST_PAUSE (10 * MILLISECOND)
#define LIBUNWIND "libunwind.so.8"

/* libunwind's ABI, so that the build needs none of its headers. */
#if defined(__x86_64__)
#define ARCHITECTURE "x86_64_"
enum {
    REGISTER_IP = 16,
    REGISTER_SP = 7,
    MARKS_TRAMPOLINE = false /* unw_is_signal_frame marks the interrupted frame */
};
#elif defined(__aarch64__)
#define ARCHITECTURE "aarch64_"
enum {
    REGISTER_IP = 30,
    REGISTER_SP = 31,
    MARKS_TRAMPOLINE = true
};
#endif

enum {
    CACHE_NONE = 0,
    ERROR_INVALID = -8,
    CURSOR_WORDS = 512,
    MOST_STEPS = 1 << 16,
    REMEMBERED_PAGES = 16
};

struct accessors {
    void *earlier[3];
    int (*access_memory)(void *space, uintptr_t address, uintptr_t *value, int write, void *unused);
};

enum load_state {
    NOT_LOADED,
    LOADING,
    OVERDUE, /* still loading, and nobody waits for it any more */
    LOADED
};

static struct {
    int (*init)(void *cursor, ucontext_t *context);
    int (*step)(void *cursor);
    int (*get_register)(void *cursor, int number, uintptr_t *value);
    int (*is_signal_frame)(void *cursor);
} libunwind;

static struct {
    __typeof__(_Unwind_Backtrace) *backtrace;
    __typeof__(_Unwind_GetIPInfo) *get_ip;
    __typeof__(_Unwind_GetCFA) *get_stack;
} libgcc;

static _Atomic uint32_t state;
static void (*unwinder)(void *walk);
static _Atomic bool is_unwinding;
/* Pages found readable during this thread's walk; NULL outside one. */
static _Thread_local uintptr_t *readable_pages;

#define FIND(function, library, name) \
    ((function) = (__typeof__(function))next_dlsym()(library, name))

static bool add_frame(struct walk *walk, uintptr_t ip, bool interrupted, uintptr_t stack)
{
    if (stack < walk->floor)
        return true;
    walk->floor = 0; /* the stack beyond a signal frame may lie anywhere */
    return ip && walk_add(walk, ip - !interrupted, stack);
}

static bool can_read(uintptr_t address)
{
    uintptr_t page = address & -(uintptr_t)SMALLEST_PAGE, unremembered = 0;
    uintptr_t *known =
        readable_pages ? &readable_pages[page / SMALLEST_PAGE % REMEMBERED_PAGES] : &unremembered;

    if (!page || (*known != page && !walk_can_read(page)))
        return false;
    *known = page;
    return true;
}

/* libunwind's own accessor tests an address by writing it to a pipe, which it keeps by number: a
 * host that closes and reuses that number would find the bytes in its own file. */
static int access_memory(void *space, uintptr_t address, uintptr_t *value, int write, void *unused)
{
    (void)space;
    (void)unused;
    if (!can_read(address) || !can_read(address + sizeof *value - 1))
        return ERROR_INVALID;
    if (write)
        memcpy((void *)address, value, sizeof *value);
    else
        memcpy(value, (void *)address, sizeof *value);
    return 0;
}

static int refuse_descriptor(void)
{
    errno = EMFILE;
    return -1;
}

/* Its pipe, and files: on aarch64 it would open and map a binary at every frame, to look for a
 * .debug_frame section. */
static bool makes_descriptors(const char *name)
{
    return !strcmp(name, "pipe") || !strcmp(name, "pipe2") || !strcmp(name, "open") ||
           !strcmp(name, "open64");
}

static void *redirect(const struct module_list *list, void *function)
{
    const struct module *module = modules_containing(list, function);
    size_t cursor = 0;

    for (struct slot slot; module && slots_next(module, &cursor, &slot);) {
        void *replacement = NULL;

        if (!strcmp(slot.name, "dl_iterate_phdr"))
            replacement = (void *)modules_iterate;
        else if (function == (void *)libunwind.step && makes_descriptors(slot.name))
            replacement = (void *)refuse_descriptor;
        if (replacement && !slot_write(module, slot.address, replacement))
            return NULL;
    }
    return (void *)module;
}

static void with_libunwind(void *walk)
{
    _Alignas(16) uintptr_t cursor[CURSOR_WORDS];
    uintptr_t pages[REMEMBERED_PAGES] = {0}, ip, sp;
    ucontext_t context;

    readable_pages = pages;
    if (getcontext(&context) == 0 && libunwind.init(cursor, &context) == 0) {
        bool marks[2] = {false, false}; /* this frame's, and the one before's */

        for (size_t steps = 0; steps < MOST_STEPS && libunwind.step(cursor) > 0; steps++) {
            marks[1] = marks[0];
            marks[0] = libunwind.is_signal_frame(cursor) > 0;
            if (libunwind.get_register(cursor, REGISTER_IP, &ip) ||
                libunwind.get_register(cursor, REGISTER_SP, &sp) ||
                !add_frame(walk, ip, marks[MARKS_TRAMPOLINE], sp))
                break;
        }
    }
    readable_pages = NULL;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *walk)
{
    int interrupted = 0;
    uintptr_t ip = libgcc.get_ip(context, &interrupted);

    return add_frame(walk, ip, interrupted, libgcc.get_stack(context)) ? _URC_NO_REASON
                                                                       : _URC_END_OF_STACK;
}

static void with_libgcc(void *walk)
{
    libgcc.backtrace(visit_frame, walk);
}

static void *open_library(const char *name, int flags)
{
    uint64_t pause = MILLISECOND / 10;
    void *library;

    for (; !libc_try_open(name, flags, &library); nap(pause))
        pause *= pause < LONGEST_PAUSE ? 2 : 1;
    return library;
}

/* A copy that the host has loaded is the host's, and is not ours to change. */
static bool load_libunwind(void)
{
    struct accessors *(*get_accessors)(void *space);
    int (*set_caching_policy)(void *space, int policy);
    void *library, **space;

    if (open_library(LIBUNWIND, RTLD_LAZY | RTLD_NOLOAD) ||
        !(library = open_library(LIBUNWIND, RTLD_NOW | RTLD_LOCAL)) ||
        !FIND(libunwind.init, library, "_UL" ARCHITECTURE "init_local") ||
        !FIND(libunwind.step, library, "_UL" ARCHITECTURE "step") ||
        !FIND(libunwind.get_register, library, "_UL" ARCHITECTURE "get_reg") ||
        !FIND(libunwind.is_signal_frame, library, "_UL" ARCHITECTURE "is_signal_frame") ||
        !FIND(set_caching_policy, library, "_UL" ARCHITECTURE "set_caching_policy") ||
        !FIND(space, library, "_UL" ARCHITECTURE "local_addr_space") ||
        !FIND(get_accessors, library, "_U" ARCHITECTURE "get_accessors") ||
        !modules_visit(redirect, (void *)libunwind.step))
        return false;
    /* Its cache would outlive a closed library, and has a lock that a fork could leave held. */
    set_caching_policy(*space, CACHE_NONE);
    get_accessors(*space)->access_memory = access_memory;
    return true;
}

static bool load_libgcc(void)
{
    void *library = open_library("libgcc_s.so.1", RTLD_NOW | RTLD_LOCAL);

    return library && FIND(libgcc.backtrace, library, "_Unwind_Backtrace") &&
           FIND(libgcc.get_ip, library, "_Unwind_GetIPInfo") &&
           FIND(libgcc.get_stack, library, "_Unwind_GetCFA") &&
           modules_visit(redirect, (void *)libgcc.backtrace);
}

static void *load(void *unused)
{
    if (load_libunwind())
        unwinder = with_libunwind;
    else if (load_libgcc())
        unwinder = with_libgcc;
    state = LOADED;
    futex_wake(&state);
    return unused;
}

static void wait_for_loading(void)
{
    struct timeout timeout = timeout_of(LOAD_TIMEOUT);
    uint32_t loading = LOADING;

    while (state == LOADING && timeout_remains(&timeout))
        futex_wait(&state, LOADING, TIMEOUT_STEP);
    atomic_compare_exchange_strong(&state, &loading, OVERDUE);
}

/* On a thread of its own: dlopen would erase the host's dlerror, and needs a lock whose holder may
 * be waiting for the caller. */
static bool has_unwinder(void)
{
    uint32_t not_loaded = NOT_LOADED;
    pthread_t thread;

    if (atomic_compare_exchange_strong(&state, &not_loaded, LOADING)) {
        if (thread_start(&thread, "memtrack-load", load, NULL))
            pthread_detach(thread);
        else
            state = NOT_LOADED;
    }
    if (state == LOADING)
        wait_for_loading();
    return state == LOADED && unwinder;
}

static void *unwind(const struct module_list *list, void *walk)
{
    (void)list;
    is_unwinding = true;
    unwinder(walk);
    is_unwinding = false;
    return NULL;
}

void walk_by_library(struct walk *walk)
{
    struct walk again = *walk;
    struct signal_guard signal_guard;
    int saved = errno;

    again.count = 0;
    signal_guard_enter(&signal_guard);
    if (has_unwinder())
        modules_visit(unwind, &again);
    if (again.count)
        walk->count = again.count;
    signal_guard_leave(&signal_guard);
    errno = saved;
}

/* A walk that was cut off by the fork may have left a lock of the unwinder's held. */
static void mend_after_fork(void)
{
    if (is_unwinding)
        unwinder = NULL;
    if (state != LOADED)
        state = NOT_LOADED;
}
AFTER_FORK(mend_after_fork);
