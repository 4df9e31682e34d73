/* Stacks that come again and again, and that look alike from the inside. */
#include <alloca.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/support/stacks.h"

enum {
    ROUNDS = 100,
    BEYOND_DEPTH = 130,
    THREADS = 4,
    FIBER_BYTES = 256 << 10
};

static FRAME void leaf(void)
{
    OK(cuMemFree(allocate(MiB)));
}

static FRAME void with_alloca(size_t bytes)
{
    volatile char *locals = alloca(bytes);

    locals[0] = 0;
    leaf();
}

static FRAME void wide(size_t bytes)
{
    volatile char locals[512];

    locals[0] = 0;
    with_alloca(bytes + locals[0]);
}

static FRAME void narrow(size_t bytes)
{
    with_alloca(bytes);
}

/* At one size the second stack ends where the first did, whose return addresses all still lie in
 * their slots. Only the frame pointer tells the two apart. */
static FRAME void allocas(void)
{
    void (*volatile callers[])(size_t) = {wide, narrow};
    volatile size_t sizes[] = {16, 16};

    use_device(0);
    for (; sizes[1] < 1024; sizes[1] += 16) {
        for (volatile int i = 0; i < 4; i++)
            callers[i % 2](sizes[i % 2]);
    }
}

static FRAME void descend(unsigned depth)
{
    if (depth <= 1)
        leaf();
    else
        descend(depth - 1);
}

static FRAME void handle(int number)
{
    narrow((size_t)number);
}

static FRAME void signals(void)
{
    use_device(0);
    for (volatile int i = 0; i < ROUNDS; i++) {
        handle(SIGUSR1);
        through_signal(handle);
    }
}

/* No rule describes a fiber's first frame, so only a stack that is cut short can be recalled. */
static FRAME void fiber_main(void)
{
    wide(16);
    for (volatile int i = 0; i < 3; i++)
        descend(BEYOND_DEPTH);
}

/* Each fiber's stack is shorter than the last, and what lies above it cannot be read. */
static FRAME void fibers(void)
{
    char *memory =
        mmap(NULL, FIBER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t page = (size_t)getpagesize();
    static ucontext_t home, fiber;

    use_device(0);
    REQUIRE(memory != MAP_FAILED);
    for (volatile size_t size = FIBER_BYTES - page; size >= FIBER_BYTES / 2; size -= page) {
        OK(mprotect(memory + size, page, PROT_NONE));
        OK(getcontext(&fiber));
        fiber.uc_stack = (stack_t){.ss_sp = memory, .ss_size = size};
        fiber.uc_link = &home;
        makecontext(&fiber, fiber_main, 0);
        OK(swapcontext(&home, &fiber));
    }
}

static FRAME void *thread_main(void *unused)
{
    use_device(0);
    for (unsigned i = 0; i < 4 * ROUNDS; i++)
        descend(i % 16);
    return unused;
}

static FRAME void threads(void)
{
    pthread_t started[THREADS];

    for (size_t i = 0; i < THREADS; i++)
        OK(pthread_create(&started[i], NULL, thread_main, NULL));
    for (size_t i = 0; i < THREADS; i++)
        OK(pthread_join(started[i], NULL));
}

#if defined(__x86_64__)
/* Its unwind rules do not tell of the change of stack, so a walk goes on past `top`. */
void call_on(void *top, void (*function)(void));
__asm__(".pushsection .text\n"
        "call_on: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16\n"
        "mov %rsp, %rbx; mov %rdi, %rsp; call *%rsi; mov %rbx, %rsp\n"
        "pop %rbx; .cfi_def_cfa_offset 8\n"
        "ret; .cfi_endproc\n"
        ".popsection");

static FRAME void allocate_and_free(void)
{
    CUdeviceptr address;

    OK(cuMemAlloc(&address, 512));
    OK(cuMemFree(address));
}

static void neighbour_goes(void)
{
    char *stacks = mmap(NULL, 2 * MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    use_device(0);
    call_on(stacks + MiB, allocate_and_free);
    allocate_and_free();
    OK(mprotect(stacks + MiB, MiB, PROT_NONE));
    call_on(stacks + MiB, allocate_and_free);
}
#else
static void neighbour_goes(void)
{
    fibers();
}
#endif

MAIN(CASE(allocas), CASE(signals), CASE(fibers), CASE(threads), CASE(neighbour_goes))
