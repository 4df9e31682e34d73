/* A preload that fails the library's own calls, and nobody else's. TEST_FAIL="CALL FIRST LAST"
 * fails those of one kind, counted from 1, and leaves a file named `failed` once it has. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define LARGE (16 << 20) /* the kind "large" is mmap of at least so much */
#define FROM_LIBRARY is_library(__builtin_return_address(0))
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
int __cxa_atexit(void (*handler)(void *), void *argument, void *library);

static uintptr_t library_start, library_end;
static const char *plan = "";
static long first, last;
static _Atomic long calls;
static __thread bool libc_works_for_library __attribute__((tls_model("initial-exec")));

static int find_library(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; strstr(module->dlpi_name, "libmemtrack.so") && i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_flags & PF_X) {
            library_start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
            library_end = library_start + module->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

static void read_plan(void)
{
    char *text = getenv("TEST_FAIL");

    if (!text)
        return;
    plan = text;
    first = strtol(text + strcspn(text, " "), &text, 10);
    last = strtol(text, NULL, 10);
    dl_iterate_phdr(find_library, NULL);
}

static bool is_library(const void *caller)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT; /* its constructor may run before ours */

    pthread_once(&once, read_plan);
    return (uintptr_t)caller >= library_start && (uintptr_t)caller < library_end;
}

static bool fails(bool is_ours, const char *call, int error)
{
    long number;

    if (!is_ours || strncmp(plan, call, strlen(call)) != 0 || (number = ++calls) < first ||
        number > last)
        return false;
    syscall(SYS_mknodat, AT_FDCWD, "failed", 0600, 0);
    errno = error;
    return true;
}

void *mmap(void *address, size_t bytes, int protection, int flags, int descriptor, off_t offset)
{
    if (fails(FROM_LIBRARY, "mmap", ENOMEM) ||
        fails(FROM_LIBRARY && bytes >= LARGE, "large", ENOMEM))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, address, bytes, protection, flags, descriptor, offset);
}

static int open_for(bool is_ours, int folder, const char *path, int flags, va_list rest)
{
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;

    return fails(is_ours, "open", EMFILE) ? -1
                                          : (int)syscall(SYS_openat, folder, path, flags, mode);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    int descriptor;

    va_start(rest, flags);
    descriptor = open_for(FROM_LIBRARY, AT_FDCWD, path, flags, rest);
    va_end(rest);
    return descriptor;
}

int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    int descriptor;

    va_start(rest, flags);
    descriptor = open_for(FROM_LIBRARY, folder, path, flags, rest);
    va_end(rest);
    return descriptor;
}

/* Files take half of what is offered, so that a failure also comes in the middle of a record. */
ssize_t write(int descriptor, const void *data, size_t length)
{
    bool is_ours = FROM_LIBRARY;
    static __thread bool took_half __attribute__((tls_model("initial-exec")));

    if (fails(is_ours, "write", EIO))
        return -1;
    if (is_ours && (took_half = !took_half))
        length -= length / 2;
    return syscall(SYS_write, descriptor, data, length);
}

/* How the library writes to a pipe. After a failure here it tries `write`. */
ssize_t pwritev2(int descriptor, const struct iovec *pieces, int count, off_t offset, int flags)
{
    if (fails(FROM_LIBRARY, "write", EIO))
        return -1;
    return syscall(SYS_pwritev2, descriptor, pieces, count, offset, 0L, flags);
}

static bool allocation_fails(void)
{
    return fails(libc_works_for_library, "malloc", ENOMEM);
}

void *malloc(size_t bytes)
{
    return allocation_fails() ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    return allocation_fails() ? NULL : __libc_calloc(count, bytes);
}

void *realloc(void *memory, size_t bytes)
{
    return allocation_fails() ? NULL : __libc_realloc(memory, bytes);
}

/* These two allocate only when their list is full, so they fail as if it were. */
int __cxa_atexit(void (*handler)(void *), void *argument, void *library)
{
    if (fails(is_library((void *)handler), "atexit", ENOMEM))
        return -1;
    return NEXT(__cxa_atexit)(handler, argument, library);
}

int on_exit(void (*handler)(int, void *), void *argument)
{
    return fails(FROM_LIBRARY, "atexit", ENOMEM) ? -1 : NEXT(on_exit)(handler, argument);
}

struct work {
    void *(*run)(void *);
    void *argument;
};

static void *run_for_library(void *memory)
{
    struct work work = *(struct work *)memory;

    free(memory);
    libc_works_for_library = true;
    return work.run(work.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *next = NEXT(pthread_create);
    bool before = libc_works_for_library;
    struct work *work;
    int error;

    if (!FROM_LIBRARY)
        return next(thread, attributes, run, argument);
    if (fails(true, "pthread_create", EAGAIN))
        return EAGAIN;
    work = __libc_malloc(sizeof *work);
    *work = (struct work){run, argument};
    libc_works_for_library = true;
    error = next(thread, attributes, run_for_library, work);
    libc_works_for_library = before;
    return error;
}
