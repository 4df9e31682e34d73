#include "shim/loader/objects/locks.h"

#include <errno.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "shim/core/notes.h"
#include "tracker/base/memory.h"
#include "tracker/base/os.h"

#define FORK_TIMEOUT SECOND
#define BLOCKED_TIMEOUT (250 * MILLISECOND)
#define START_TIMEOUT (10 * SECOND)
#define SETTLING (20 * MILLISECOND)

enum {
    AMPLE_MEMORY = 16 << 20
};

/* As they lie in glibc's struct rtld_global. All are recursive. */
struct locks {
    pthread_mutex_t load; /* for the whole of dlopen, dlclose and dlsym */
    pthread_mutex_t list; /* for dl_iterate_phdr, and while an object is added or removed */
    pthread_mutex_t tls;  /* since 2.35: for most of dlopen, and in pthread_create */
};

AT_LOAD static struct locks *_Atomic locks;
AT_LOAD static _Atomic unsigned listing, opening, forks;
AT_LOAD _Atomic bool loader_may_lock_thread_start;
static _Atomic bool is_blocked; /* when a thread was last to be started */

static bool is_recursive(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE;
}

static pid_t owner_of(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
}

/* The list's lock is the one that this thread holds just now. */
static int search_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
    pid_t self;

    (void)size, (void)unused;
    if (info->dlpi_addr != _r_debug.r_ldbase)
        return 0;
    self = (pid_t)syscall(SYS_gettid);
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;

        if (part->p_type != PT_LOAD || !(part->p_flags & PF_W))
            continue;
        for (uintptr_t at = start & -sizeof at; !locks && at + sizeof *locks <= end;
             at += sizeof at) {
            struct locks *here = (struct locks *)at;

            if (owner_of(&here->list) == self && is_recursive(&here->list) &&
                is_recursive(&here->load))
                locks = here;
        }
    }
    return 1;
}

/* The list must not be half changed in the child. */
static void before_fork(void)
{
    int saved = errno;

    forks++;
    for (struct timeout timeout = timeout_of(FORK_TIMEOUT); opening && timeout_remains(&timeout);)
        nap(MILLISECOND / 10);
    errno = saved;
}

static void after_fork_in_parent(void)
{
    forks--;
}

/* glibc resets the other two itself. */
static void after_fork_in_child(void)
{
    if (locks && (listing || opening))
        locks->list = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    listing = opening = forks = 0;
}

static bool is_free(const pthread_mutex_t *mutex)
{
    return !owner_of(mutex);
}

/* A blocked loader costs the host one wait. */
static bool gives_up(struct timeout *timeout)
{
    if (!is_blocked && !timeout_remains(timeout))
        is_blocked = true;
    return is_blocked;
}

/* A forked child may have inherited the list's lock for good, and then only a dlopen is in the way.
 */
static bool may_block(void)
{
    pid_t owner = owner_of(&locks->list);

    return owner && (!is_free(&locks->tls) || !syscall(SYS_tgkill, getpid(), owner, 0));
}

/* A wrapper of pthread_create may wait for a thread that needs a lock of the loader's, so we hold
 * none. While nobody holds the list's lock, no dlopen is stuck behind it. The host can still hang
 * if a dlopen and such a callback both begin within that one call. */
static bool list_comes_free(void)
{
    for (struct timeout timeout = timeout_of(BLOCKED_TIMEOUT); may_block(); nap(MILLISECOND / 10)) {
        if (gives_up(&timeout))
            return false;
    }
    is_blocked = false;
    return true;
}

/* pthread_create takes the third lock, which a dlopen keeps while it is stuck behind a callback of
 * dl_iterate_phdr. With the first lock held no dlopen can begin. One that keeps the first alone is
 * running constructors, which may be waiting for us. */
static bool guard_thread_start(bool (*start)(void *), void *argument)
{
    struct timeout blocked = timeout_of(BLOCKED_TIMEOUT), constructors = timeout_of(SETTLING);
    bool has_lock, started;

    if (!loader_may_lock_thread_start)
        return list_comes_free() && start(argument);
    while (!(has_lock = !pthread_mutex_trylock(&locks->load)) && timeout_remains(&constructors)) {
        if (!is_free(&locks->tls))
            constructors = timeout_of(SETTLING);
        if (is_free(&locks->tls) || is_free(&locks->list) ||
            owner_of(&locks->list) == owner_of(&locks->tls)) {
            blocked = timeout_of(BLOCKED_TIMEOUT);
        } else if (gives_up(&blocked)) {
            return false;
        }
        nap(MILLISECOND / 10);
    }
    is_blocked = false;
    started = start(argument);
    if (has_lock)
        pthread_mutex_unlock(&locks->load);
    return started;
}

void loader_find_locks(void)
{
    if (locks)
        return;
    dl_iterate_phdr(search_loader, NULL);
    if (locks && pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child))
        locks = NULL;
    if (locks && is_recursive(&locks->tls))
        thread_guard = guard_thread_start;
}

/* Before our other constructors, which read the list. gcc drops the priority of a function that was
 * declared without it, hence a static one. */
__attribute__((constructor(101))) static void find_locks_first(void)
{
    loader_find_locks();
}

bool loader_try_lock_list(void)
{
    listing = locks != NULL;
    if (listing && pthread_mutex_trylock(&locks->list))
        listing = false;
    return listing;
}

void loader_unlock_list(void)
{
    pthread_mutex_unlock(&locks->list);
    listing = false;
}

void loader_run_alone(void (*work)(void *), void *argument)
{
    for (struct timeout timeout = timeout_of(START_TIMEOUT); locks && timeout_remains(&timeout);
         nap(MILLISECOND)) {
        if (!pthread_mutex_trylock(&locks->load)) {
            work(argument);
            pthread_mutex_unlock(&locks->load);
            return;
        }
    }
}

/* If malloc fails while dlopen cleans up after an earlier failure, it returns with locks held. */
static void release_all(pthread_mutex_t *mutex)
{
    while (is_recursive(mutex) && owner_of(mutex) == syscall(SYS_gettid))
        pthread_mutex_unlock(mutex);
}

/* If malloc fails inside dlopen, glibc 2.36 may never again unload a library, or load that one. */
static bool has_ample_memory(void)
{
    void *room = memory_get(AMPLE_MEMORY);

    memory_put(room, AMPLE_MEMORY);
    return room;
}

/* Left to itself, dlopen would wait for the list's lock while it holds the other, and the host's
 * next dlsym would wait for that. A heap profiler whose malloc waits for a caller of
 * dl_iterate_phdr would hang here. */
bool loader_try_open(dlopen_function *load, const char *name, int flags, void **handle)
{
    bool has_locks;

    *handle = NULL;
    if (!locks || !load)
        note(NOTE_ONLY, "%s was not loaded, since this libc's loader is not as memtrack expects",
             name);
    if (!locks || !load || !has_ample_memory())
        return true;
    opening++;
    has_locks =
        !forks && !pthread_mutex_trylock(&locks->load) && !pthread_mutex_trylock(&locks->list);
    if (has_locks)
        *handle = load(name, flags);
    release_all(&locks->tls);
    release_all(&locks->list);
    release_all(&locks->load);
    opening--;
    return has_locks;
}
