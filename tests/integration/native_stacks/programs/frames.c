/* Stacks of known shapes. Each case ends by saying whether libunwind was loaded. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>

#include "tests/support/stacks.h"

static size_t request = 2 * MiB;
static sigjmp_buf recovery;

static FRAME void leaf(void)
{
    CUdeviceptr address;

    OK(cuMemAlloc(&address, request));
}

static FRAME void with_alloca(size_t bytes)
{
    volatile char *locals = alloca(bytes);

    locals[0] = 0;
    leaf();
}

static FRAME void with_large_frame(size_t bytes)
{
    volatile char locals[100000];

    locals[bytes] = 0;
    with_alloca(bytes + locals[bytes]);
}

static FRAME void outer(int size)
{
    with_large_frame((size_t)size * 100);
}

static void finish(void)
{
    fprintf(stderr, "libunwind %d\n", !!dlopen("libunwind.so.8", RTLD_NOW | RTLD_NOLOAD));
}

static FRAME void plain(void)
{
    use_device(0);
    for (volatile int size = 1; size <= 3; size++)
        outer(size);
    finish();
}

/* With both sorts of locals, gcc keeps the caller's stack pointer in the frame. */
static FRAME void with_realignment(size_t bytes)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *locals = alloca(bytes);

    aligned[0] = locals[0] = 1;
    outer(aligned[0]);
}

static FRAME void realigned(void)
{
    use_device(0);
    for (volatile size_t bytes = 1; bytes <= 3; bytes++)
        with_realignment(bytes);
    finish();
}

static FRAME void in_handler(void)
{
    use_device(0);
    REQUIRE(!dlopen("missing.so", RTLD_NOW));
    through_signal(outer);
    printf("%s\n", dlerror());
    finish();
}

static FRAME void recover(int number)
{
    outer(number);
    siglongjmp(recovery, 1);
}

/* The fault is at the very first instruction, so the byte before it is another function's. */
static FRAME int fault(const volatile int *nowhere)
{
    return *nowhere;
}

static FRAME void on_alternate_stack(void)
{
    static char memory[MiB];
    struct sigaction action = {.sa_handler = recover, .sa_flags = SA_ONSTACK};
    void *nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    use_device(0);
    OK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL));
    OK(sigaction(SIGSEGV, &action, NULL));
    if (!sigsetjmp(recovery, 1))
        OK(fault(nowhere));
    finish();
}

static FRAME void *thread_main(void *unused)
{
    use_device(0);
    outer(1);
    return unused;
}

static void on_thread(void)
{
    pthread_t thread;

    OK(pthread_create(&thread, NULL, thread_main, NULL));
    OK(pthread_join(thread, NULL));
    finish();
}

static FRAME void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        leaf();
}

static void deep(void)
{
    use_device(0);
    recurse(300);
}

static FRAME void passing(CUdeviceptr *address)
{
    OK(cuMemAlloc(address, 40 * MiB));
}

static void peak(void)
{
    CUdeviceptr address;

    use_device(0);
    passing(&address);
    leaf();
    OK(cuMemFree(address));
    request = 4 * MiB;
    outer(1);
}

#ifdef __x86_64__
/* Each calls its argument with a frame pointer that leads nowhere. The first has no unwind data;
 * the second's says to follow that pointer. */
void undescribed(void (*function)(void)), misdescribed(void (*function)(void));
#define WILD_CALL(name, before, after)                                                           \
    ".text; .type " name ", @function; " name ": " before "push %rbp; lea 0x800000(%rsp), %rbp;" \
    "call *%rdi; pop %rbp; ret; " after ".size " name ", . - " name ";"
__asm__(WILD_CALL("undescribed", "", "")
            WILD_CALL("misdescribed", ".cfi_startproc; .cfi_def_cfa %rbp, 16;", ".cfi_endproc;"));

static void without_data(void)
{
    use_device(0);
    undescribed(leaf);
}

static void with_wrong_data(void)
{
    use_device(0);
    misdescribed(leaf);
}
#define WILD_CASES CASE(without_data), CASE(with_wrong_data)
#else
#define WILD_CASES
#endif

MAIN(CASE(plain), CASE(in_handler), CASE(on_alternate_stack), CASE(on_thread), CASE(deep),
     CASE(peak), CASE(realigned), WILD_CASES)
