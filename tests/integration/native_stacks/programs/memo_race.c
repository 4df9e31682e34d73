/* Threads use the memo on made-up stacks while it fills, is emptied and is forked. Each stack ends
 * at a page that cannot be read, and its id is known. Prints how many were recalled. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/loader/objects/unloads.h"
#include "shim/stacks/memo.h"
#include "tests/support/stacks.h"

enum {
    THREADS = 4,
    ROUNDS = 400000,
    PATH_BITS = 16,
    CHOICES = 8,
    DEEPEST = 400,
    FORKS = 20
};

_Atomic uint32_t unload_count;

static _Atomic unsigned long recalled;

/* Frames' sizes follow from their return addresses, and a path's length from its first bit. */
static uintptr_t *make_stack(uintptr_t *top, unsigned path, struct trail *trail)
{
    size_t frames = path % 2 ? DEEPEST : PATH_BITS, slot = 1;
    uintptr_t *record = top - 2 - 2 * frames;

    record[1] = 1;
    for (size_t frame = 0; frame < frames; frame++) {
        unsigned choice = (path >> frame % PATH_BITS) % CHOICES;

        record[++slot] = 2 + CHOICES * frame + choice;
        trail_add(trail, record, record + slot);
        slot += choice % 2;
    }
    return record;
}

static bool take(uintptr_t *top, unsigned path, unsigned python)
{
    uint64_t checks[DEEPEST];
    struct trail trail = {checks, 0, DEEPEST, true};
    struct memo_query query = {make_stack(top, path, &trail), 1, loader_era(), {{python}}};
    uint32_t id = memo_recall(&query), expected = 1 + path + (python << PATH_BITS);

    if (id)
        EXPECT(id, expected);
    else
        memo_remember(&query, &trail, expected);
    return id;
}

static uintptr_t *new_stack(void)
{
    char *memory = mmap(NULL, 2 * MiB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(memory != MAP_FAILED && !mprotect(memory, MiB, PROT_READ | PROT_WRITE));
    return (uintptr_t *)(memory + MiB);
}

static void *churn(void *closes)
{
    uintptr_t *top = new_stack();
    unsigned seed = (unsigned)((uintptr_t)top >> 12);

    for (unsigned i = 0; i < ROUNDS; i++) {
        unsigned random = (unsigned)rand_r(&seed);

        recalled += take(top, random % (i % 2 ? 16 : 1 << PATH_BITS), (random >> PATH_BITS) % 3);
        if (closes && i < ROUNDS / 2 && i % 100 == 0)
            unload_count++;
    }
    return NULL;
}

/* The child must be able to remember, whatever the others were doing. */
static void fork_once(uintptr_t *top)
{
    pid_t child = fork();
    int status;

    if (!child) {
        memo_after_fork();
        _exit(take(top, 1, 0) || !take(top, 1, 0));
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    pthread_t threads[THREADS];
    uintptr_t *top = new_stack();

    for (size_t i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, churn, i ? NULL : top));
    for (size_t i = 0; i < FORKS; i++)
        fork_once(top);
    for (size_t i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
    printf("%lu\n", recalled);
    return 0;
}
