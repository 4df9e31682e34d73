/* Takes the place of shim/stacks/stacks.c in a library that compares every answer with the stack
 * that libunwind and a walk of the Python frames give. It prints its counts at exit.
 *
 * TEST_MEMO_IGNORES=frame_pointers or =unloads breaks the memo, to show that the comparison can
 * fail.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/loader/objects/modules.h"
#include "shim/stacks/memo.h"
#include "shim/stacks/native/walk.h"
#include "shim/stacks/stacks.h"

static void remember(const struct memo_query *query, struct trail *trail, uint32_t id);
uint32_t unchecked_take(enum owner_depth owner_depth);

#define memo_remember remember
#define stacks_take unchecked_take
#include "shim/stacks/stacks.c" /* NOLINT(bugprone-suspicious-include) */
#undef memo_remember
#undef stacks_take

enum {
    NEAR = 1 << 20
};

static _Atomic unsigned long recalled, walked, wrong, unchecked;

static bool ignores(const char *what)
{
    const char *value = getenv("TEST_MEMO_IGNORES");

    return value && !strcmp(value, what);
}

static void remember(const struct memo_query *query, struct trail *trail, uint32_t id)
{
    if (ignores("frame_pointers")) {
        size_t kept = 0;

        for (size_t i = 0; i < trail->count; i++) {
            if (check_value(trail->checks[i]) - (uintptr_t)query->record >= NEAR)
                trail->checks[kept++] = trail->checks[i];
        }
        trail->count = kept;
    }
    memo_remember(query, trail, id);
}

static void describe_afresh(void *argument)
{
    struct raw_stack *raw = argument;

    if (process_setup.settings.stacks & STACKS_PYTHON)
        raw->python_count = python_walk(raw->python, process_setup.settings.depth);
    raw->id = describe(raw);
}

static void *leave_out_self(const struct module_list *list, void *argument)
{
    struct walk *slow = argument;

    slow->own_start = list->self->start;
    slow->own_size = list->self->end - list->self->start;
    return NULL;
}

static void print_stack(const char *whose, uint32_t id)
{
    const struct catalog *catalog = &session.catalog;
    const struct stack *stack = catalog_stack(catalog, id);

    dprintf(2, "%s: owner %u, %u of the vendor's:", whose, stack->owner, stack->vendor_frames);
    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);

        if (frame.binary)
            dprintf(2, " %u+%#" PRIx64, frame.binary, frame.offset);
        else
            dprintf(2, " %s:%u", catalog_name(catalog, frame.function) ?: "...", frame.line);
    }
    dprintf(2, "\n");
}

/* The catalog gives equal ids to equal stacks, and to no others. */
static void compare(const struct memo_query *query, uint32_t id)
{
    size_t bytes = query->depth * sizeof(struct native_frame) +
                   (process_setup.settings.depth + 1) * sizeof(struct python_frame);
    struct raw_stack raw = {.native = memory_get(bytes)};
    struct walk slow = {.frames = raw.native,
                        .most = query->depth,

                        .floor = (uintptr_t)query->record};

    if (!raw.native)
        abort();
    modules_visit(leave_out_self, &slow);
    walk_by_library(&slow);
    raw.native_count = slow.count;
    raw.python = (struct python_frame *)(raw.native + query->depth);
    run_on_own_stack(describe_afresh, &raw);
    if (!slow.count) {
        unchecked++;
    } else if (raw.id != id && !wrong++) {
        print_stack("taken", id);
        print_stack("expected", raw.id);
    }
    memory_put(raw.native, bytes);
}

uint32_t stacks_take(enum owner_depth owner_depth)
{
    struct memo_query query = query_at(__builtin_frame_address(0), owner_depth);
    uint32_t id;

    if (memo.version && ignores("unloads"))
        memo.version = memo.version >> 32 << 32 | query.era;
    id = memo_recall(&query);
    ++*(id ? &recalled : &walked);
    id = id ? id : walk(&query);
    compare(&query, id);
    return id;
}

static __attribute__((destructor)) void print_counts(void)
{
    if (walked)
        dprintf(2, "checked: recalled=%lu walked=%lu wrong=%lu unchecked=%lu libunwind=%d\n",
                recalled, walked, wrong, unchecked,
                !!dlopen("libunwind.so.8", RTLD_NOW | RTLD_NOLOAD));
}
