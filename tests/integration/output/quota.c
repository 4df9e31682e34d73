/* A preload in which the user has a quota of 1 MiB, since setting one takes privileges. */
#include <dlfcn.h>
#include <linux/quota.h>
#include <stdarg.h>
#include <unistd.h>

enum {
    QUOTACTL_FD = 443
};

static long (*next)(long, ...);

__attribute__((constructor)) static void find_next(void)
{
    next = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
}

__attribute__((visibility("default"))) long syscall(long number, ...)
{
    void *given[6];
    va_list rest;

    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        given[i] = va_arg(rest, void *);
    va_end(rest);
    if (number == QUOTACTL_FD && (unsigned)(long)given[1] == QCMD((unsigned)Q_GETQUOTA, USRQUOTA)) {
        *(struct if_dqblk *)given[3] = (struct if_dqblk){.dqb_bhardlimit = 1024};
        return 0;
    }
    if (!next)
        find_next();
    return next(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
