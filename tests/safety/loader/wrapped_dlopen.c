/* Like a sanitizer's, this wrapper of dlopen may wait for a thread that lists the libraries. */
#include <link.h>
#include <poll.h>
#include <pthread.h>

#include "tests/support/case.h"

static int stop(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    return 1;
}

static void *list(void *unused)
{
    dl_iterate_phdr(stop, NULL);
    return unused;
}

void *dlopen(const char *path, int flags)
{
    pthread_t lister;

    OK(pthread_create(&lister, NULL, list, NULL) || pthread_join(lister, NULL));
    return ((__typeof__(dlopen) *)dlsym(RTLD_NEXT, "dlopen"))(path, flags);
}

int main(void)
{
    use_device(0);
    allocate(MiB);
    /* Until the library has loaded it. */
    while (!dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NOLOAD))
        poll(NULL, 0, 10);
}
