/* Ways in which taking a stack has hung or corrupted a host. */
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/memtrack.h"
#include "tests/support/stacks.h"

enum {
    THREADS = 3,
    LEVELS = 9,
    FILES = 60,
    ALL_DESCRIPTORS = 1024
};

static _Thread_local unsigned route;
static atomic_bool done;

static void descend(unsigned path, int levels);

static FRAME void left(unsigned path, int levels)
{
    descend(path, levels);
}

static FRAME void right(unsigned path, int levels)
{
    descend(path, levels);
}

/* Each path is a stack of its own. */
static FRAME void descend(unsigned path, int levels)
{
    if (levels)
        (path & 1 ? left : right)(path >> 1, levels - 1);
    else
        OK(cuMemFree(allocate(MiB)));
}

static void follow_route(int unused)
{
    (void)unused;
    descend(route, LEVELS);
}

static void *take_every_route(void *unused)
{
    use_device(0);
    for (route = 0; route < 1U << LEVELS; route++) {
        follow_route(0);
        through_signal(follow_route);
    }
    allocate(2 * MiB);
    return unused;
}

static void *keep_unwinding(void *unused)
{
    use_device(0);
    while (!done)
        through_signal(follow_route);
    return unused;
}

static void beside(void *(*others)(void *), void (*own)(void))
{
    pthread_t threads[THREADS];

    use_device(0);
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, others, NULL));
    own();
    done = true;
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
}

static void open_and_close(void)
{
    for (int i = 0; i < 5; i++) {
        void *library = dlopen(case_argument, RTLD_NOW);

        REQUIRE(library && dlclose(library) == 0);
    }
}

static void reload(void)
{
    beside(take_every_route, open_and_close);
}

/* A child can load a library only if nobody was inside the loader's list at the fork. */
static void fork_children(void)
{
    for (int i = 0; i < 100; i++) {
        int status;
        pid_t child = fork();

        if (child == 0)
            syscall(SYS_exit_group, !dlopen(case_argument, RTLD_NOW));
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
}

static void forks(void)
{
    beside(keep_unwinding, fork_children);
}

static void count_pipes(void)
{
    int pipes = 0;

    for (int descriptor = 3; descriptor < ALL_DESCRIPTORS; descriptor++)
        pipes += fcntl(descriptor, F_GETPIPE_SZ) > 0;
    printf("%d pipes\n", pipes);
}

static void descriptors(void)
{
    int files[FILES];
    pthread_t thread;

    use_device(0);
    count_pipes();
    through_signal(follow_route);
    count_pipes();
    for (int descriptor = 2; descriptor < ALL_DESCRIPTORS; descriptor++)
        close(descriptor);
    for (int i = 0; i < FILES; i++) {
        char name[32];

        snprintf(name, sizeof name, "data%d", i);
        files[i] = open(name, O_RDWR | O_CREAT, 0600);
        EXPECT(pwrite(files[i], "precious", 8, 0), 8);
    }
    OK(pthread_create(&thread, NULL, take_every_route, NULL));
    OK(pthread_join(thread, NULL));
    for (int i = 0; i < FILES; i++)
        EXPECT(lseek(files[i], 0, SEEK_CUR), 0);
}

static sem_t may_start;

static void *start_tracking(void *unused)
{
    OK(sem_wait(&may_start));
    memtrack_alloc("other", 0, &may_start, sizeof may_start);
    return unused;
}

static FRAME int allocate_while_listing(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module;
    (void)size;
    (void)unused;
    OK(sem_post(&may_start));
    usleep(200 * 1000);
    use_device(0);
    allocate(2 * MiB);
    return 1;
}

/* The loader's lock holds up the thread that starts the tracking, and this one overtakes it. */
static void overtakes(void)
{
    pthread_t thread;

    OK(sem_init(&may_start, 0, 0));
    OK(pthread_create(&thread, NULL, start_tracking, NULL));
    dl_iterate_phdr(allocate_while_listing, NULL);
    OK(pthread_join(thread, NULL));
}

MAIN(CASE(reload), CASE(forks), CASE(descriptors), CASE(overtakes))
