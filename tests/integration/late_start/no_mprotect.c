/* A preload that stands for a system in which pages, once read-only, stay so. */
#include <errno.h>
#include <sys/mman.h>

int mprotect(void *address, size_t bytes, int protection)
{
    (void)address, (void)bytes, (void)protection;
    errno = EACCES;
    return -1;
}
