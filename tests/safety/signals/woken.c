/* A signal is handled as a system call returns. This host gets one as the library wakes its own
 * sleeping thread, which is the one system call that recording an event makes. */
#include <linux/futex.h>
#include <poll.h>
#include <stdarg.h>

#include "tests/support/host.h"

/* The library's dlsym makes system calls itself, so this goes by dlvsym. */
#ifdef __x86_64__
#define LIBC_VERSION "GLIBC_2.2.5"
#else
#define LIBC_VERSION "GLIBC_2.17"
#endif

static _Thread_local volatile bool is_armed;
static long (*next_syscall)(long, ...);

long syscall(long number, ...)
{
    long words[6], result;
    va_list rest;

    va_start(rest, number);
    for (size_t i = 0; i < COUNT(words); i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    if (!next_syscall)
        next_syscall = (long (*)(long, ...))dlvsym(RTLD_NEXT, "syscall", LIBC_VERSION);
    result = next_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (is_armed && number == SYS_futex && (int)words[1] == FUTEX_WAKE_PRIVATE) {
        is_armed = false;
        raise(SIGTERM);
    }
    return result;
}

int main(void)
{
    use_device(0);
    for (;;) {
        CUdeviceptr block = allocate(MiB);

        poll(NULL, 0, 200); /* for that thread to fall asleep */
        is_armed = true;
        OK(cuMemFree(block));
        is_armed = false;
    }
}
