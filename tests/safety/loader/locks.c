/* Hosts that use a device while the lock of dl_iterate_phdr is held, as threadpoolctl holds it
 * while it waits for the GIL. Each case runs to its end without the library. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/list_lock.h"
#include "tests/support/stacks.h"

enum {
    SETTLING_MS = 500, /* for another thread to get as far as it can */
    ROUNDS = 300
};

static _Atomic bool is_done;
static CUcontext context;

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    OK(pthread_create(&thread, NULL, run, argument));
    return thread;
}

static FRAME void in_handler(int number)
{
    (void)number;
    allocate(2 * MiB);
}

static FRAME void work(void)
{
    use_device(0);
    allocate(MiB);
    through_signal(in_handler);
}

static void beside_a_holder(void)
{
    allocating_function *ask = (allocating_function *)symbol_in(case_argument, "ask");
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CUdeviceptr address;

    OK(pthread_detach(park()));
    work();
    ask(4 * MiB);
    poll(NULL, 0, SETTLING_MS); /* a dlopen of ours must not jam the next line */
    OK(((__typeof__(cuMemAlloc) *)dlsym(driver, "cuMemAlloc_v2"))(&address, 8 * MiB));
}

static void *work_on_thread(void *unused)
{
    work();
    return unused;
}

static void work_twice(void)
{
    OK(pthread_join(start(work_on_thread, NULL), NULL));
    work();
}

static void in_the_callback(void)
{
    hold_lock_for((void *)work_twice);
}

static void in_a_forked_child(void)
{
    int status;

    OK(pthread_detach(park()));
    if (!fork()) {
        work();
        REQUIRE(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
        return;
    }
    wait(&status);
    OK(status);
}

static void *open_library(void *path)
{
    return dlopen(path, RTLD_NOW);
}

/* That dlopen holds the loader's other locks while it waits, and pthread_create needs one. */
static void beside_a_stuck_dlopen(void)
{
    pthread_t opener;

    OK(cuInit(0)); /* the driver's first use of its thread-local data can need one too */
    OK(pthread_detach(park()));
    opener = start(open_library, (void *)case_argument);
    poll(NULL, 0, SETTLING_MS);
    work();
    unpark();
    OK(pthread_join(opener, NULL));
}

static void signalled_afterwards(void)
{
    beside_a_stuck_dlopen();
    allocate(4 * MiB);
    raise(SIGTERM);
}

static void yield(void)
{
    sched_yield();
}

static void *keep_listing(void *unused)
{
    while (!is_done)
        hold_lock_for((void *)yield);
    return unused;
}

static void *keep_loading(void *unused)
{
    OK(cuCtxSetCurrent(context));
    while (!is_done) {
        void *library = dlopen(case_argument, RTLD_NOW);

        REQUIRE(library);
        ((allocating_function *)dlsym(library, "ask"))(4096);
        OK(dlclose(library));
        REQUIRE(!dlopen("libno-such-library.so", RTLD_NOW));
    }
    return unused;
}

static void while_libraries_come_and_go(void)
{
    context = use_device(0);
    pthread_t threads[] = {start(keep_listing, NULL), start(keep_loading, NULL)};

    for (int i = 0; i < ROUNDS; i++) {
        through_signal(in_handler);
        REQUIRE(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    }
    is_done = true;
    for (size_t i = 0; i < COUNT(threads); i++)
        OK(pthread_join(threads[i], NULL));
}

MAIN(CASE(beside_a_holder), CASE(in_the_callback), CASE(in_a_forked_child),
     CASE(beside_a_stuck_dlopen), CASE(signalled_afterwards), CASE(while_libraries_come_and_go))
