#include "shim/frameworks/xla/runs.h"

#include <alloca.h>
#include <string.h>

#include "shim/calls/pool_hook.h"
#include "shim/core/fork.h"
#include "shim/core/setup.h"
#include "shim/stacks/python.h"
#include "tracker/analysis/framework.h"
#include "tracker/events/marks.h"

enum {
    MOST_RUNS = 64, /* at once */
    NO_RUN = -1,
    LONGEST_NAME = 200,
    KNOWN_STACKS_LIMIT = 16 << 20
};

/* A run may end while a worker reads it, which at worst gives one array its successor's line. */
static struct run {
    _Atomic uint64_t temporary_bytes, output_bytes;
    _Atomic uint64_t told_devices;             /* a bit for each id, which wraps */
    _Atomic uint32_t stack, temporaries_stack; /* the former is 0 while the rest is written */
    _Atomic uint32_t serial;
    _Atomic uint8_t computes;
    int outer; /* of its thread */
} runs[MOST_RUNS];
static _Atomic uint64_t running; /* a bit for each */
static _Atomic uint32_t last_serial;

static _Thread_local int own_run = NO_RUN;
/* What this thread has asked for in one run on one device. */
static _Thread_local struct {
    uint64_t bytes;
    uint32_t serial;
    int device;
} asked;

/* From a stack and a frame to the stack that has both, as the entry's value. */
static struct intern known_stacks;

uint32_t runs_add_frame(const char *name, size_t length, const char *suffix)
{
    struct catalog *catalog = &session.catalog;
    char text[LONGEST_NAME + 32] = "";

    strncat(text, name, length < LONGEST_NAME ? length : LONGEST_NAME);
    strncat(text, suffix, sizeof text - LONGEST_NAME - 1);
    return catalog_add_frame(catalog,
                             (struct frame){.function = catalog_add_name(catalog, text),
                                            .file = catalog_add_name(catalog, COMPILED_FILE)});
}

bool runs_is_listed(const char *name, size_t length, const char *names)
{
    for (const char *at = names; length && (at = memmem(at, strlen(at), name, length)); at++) {
        if (at > names && at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

RARE static uint32_t add_stack(uint32_t outer_id, uint32_t frame)
{
    const struct stack *outer = catalog_stack(&session.catalog, outer_id);
    struct stack *stack = alloca(sizeof *stack + (outer->count + 1) * sizeof *stack->frames);

    *stack = (struct stack){outer->owner, outer->caller, 0, outer->count + 1};
    stack->frames[0] = frame;
    memcpy(stack->frames + 1, outer->frames, outer->count * sizeof *stack->frames);
    return catalog_add_stack(&session.catalog, stack);
}

static uint32_t stack_with(uint32_t outer, uint32_t frame)
{
    const uint32_t key[] = {outer, frame};
    _Atomic uint32_t *known =
        frame ? intern_value(&known_stacks,
                             intern_add(&known_stacks, key, sizeof key, KNOWN_STACKS_LIMIT))
              : NULL;

    if (known && !*known)
        *known = add_stack(outer, frame);
    return known && *known ? *known : outer;
}

static int claim(void)
{
    for (uint64_t taken = running; ~taken;) {
        int index = __builtin_ctzll(~taken);

        if (atomic_compare_exchange_weak(&running, &taken, taken | UINT64_C(1) << index))
            return index;
    }
    return NO_RUN;
}

int runs_begin(const struct run_plan *plan)
{
    int index = claim(), saved = errno;
    struct run *run;
    uint32_t stack;

    if (index == NO_RUN)
        return index;
    run = &runs[index];
    run->outer = own_run;
    own_run = index;
    stack = pool_take_stack();
    atomic_store_explicit(&run->serial, ++last_serial, memory_order_relaxed);
    atomic_store_explicit(&run->computes, plan->computes != 0, memory_order_relaxed);
    atomic_store_explicit(&run->told_devices, 0, memory_order_relaxed);
    atomic_store_explicit(&run->temporary_bytes, plan->temporary_bytes, memory_order_relaxed);
    atomic_store_explicit(&run->output_bytes, plan->output_bytes, memory_order_relaxed);
    atomic_store_explicit(&run->temporaries_stack, stack_with(stack, plan->temporaries_frame),
                          memory_order_relaxed);
    atomic_store_explicit(&run->stack, stack_with(stack, plan->frame), memory_order_release);
    errno = saved;
    return index;
}

void runs_end(int index)
{
    if (index == NO_RUN)
        return;
    own_run = runs[index].outer;
    atomic_store_explicit(&runs[index].stack, 0, memory_order_relaxed);
    running &= ~(UINT64_C(1) << index);
}

static bool has_python(void)
{
    struct python_print print = {{0}};

    if (process_setup.settings.stacks & STACKS_PYTHON)
        print = python_identify(1);
    return print.halves[0] || print.halves[1];
}

/* A worker does not say whom it works for, so runs from different lines leave it with none. */
static struct run *run_of_worker(void)
{
    struct run *found = NULL;
    uint32_t found_stack = 0;

    for (uint64_t left = running; left; left &= left - 1) {
        struct run *run = &runs[__builtin_ctzll(left)];
        uint32_t stack = run->stack;

        if (found && stack && stack != found_stack)
            return NULL;
        if (stack) {
            found = run;
            found_stack = stack;
        }
    }
    return found && !has_python() ? found : NULL;
}

/* An output may have the size of the temporary block, but the outputs are made first. */
static bool is_temporary(const struct run *run, int device, uint64_t bytes)
{
    if (asked.serial != run->serial || asked.device != device) {
        asked.serial = run->serial;
        asked.device = device;
        asked.bytes = 0;
    }
    asked.bytes += bytes;
    return bytes == run->temporary_bytes && asked.bytes > run->output_bytes;
}

/* To the ledger a call is a round of the job's loop, however few kernels it launches. */
static void tell_device(struct run *run, int device)
{
    uint64_t bit = UINT64_C(1) << device % 64;

    if (run->computes && !(run->told_devices & bit) &&
        !(atomic_fetch_or(&run->told_devices, bit) & bit))
        session_publish(&(struct event){
            .type = EVENT_LAUNCHED, .device = (uint8_t)device, .launches = 1, .stack = run->stack});
}

uint32_t runs_find_stack(int device, uint64_t bytes, uint8_t *marks)
{
    struct run *run = own_run == NO_RUN ? run_of_worker() : &runs[own_run];

    if (!run)
        return 0;
    tell_device(run, device);
    if (!is_temporary(run, device, bytes))
        return run->stack;
    *marks = HINT_WORKSPACE;
    return run->temporaries_stack;
}

void runs_mark_array(struct event *request)
{
    uint32_t stack = runs_find_stack(request->device, request->size, &request->marks);

    request->flags |= FLAG_TENSOR;
    request->stack = stack ? stack : request->stack;
}

static void keep_own_runs(void)
{
    uint64_t own = 0;

    for (int index = own_run; index != NO_RUN; index = runs[index].outer)
        own |= UINT64_C(1) << index;
    running = own;
    intern_after_fork(&known_stacks);
}
AFTER_FORK(keep_own_runs);
