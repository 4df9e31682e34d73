#include "tracker/analysis/layer_loops.h"

#include <string.h>

#include "tracker/analysis/opaque_pools.h"
#include "tracker/ledger/oom/failures.h"

enum {
    MOST_LAYERS = 200,
    TINY = 1024 /* times smaller than the pile's tensors, as a seed is */
};

enum activity_sign {
    SETS_UP = 1 << 0,
    RUNS_LAYER = 1 << 1,
    DIFFERENTIATES = 1 << 2 /* operator by operator */
};

/* Does a word of the function's own name start so? "run_workload" has no "load". */
static bool has_word(const char *function, const char *const *starts)
{
    for (; *starts; starts++) {
        for (const char *at = function; (at = strstr(at, *starts)); at++) {
            if (at == function || at[-1] == '_' || at[-1] == '.')
                return true;
        }
    }
    return false;
}

/* A script's outer functions are named for the whole job, as in "build_and_train", so only its
 * innermost one counts, and only for a tensor that it fills. The import system's never do. */
static unsigned signs_of(const struct catalog *catalog, uint32_t id, bool is_computed)
{
    const struct stack *stack = catalog_stack(catalog, id);
    bool is_innermost = true;
    unsigned signs = 0;

    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);
        const char *function = catalog_name(catalog, frame.function);
        const char *file = catalog_name(catalog, frame.file);
        bool is_installed = file && strstr(file, "-packages/");

        if (frame.binary || !function || !file || (*file == '<' && strcmp(file, "<string>") != 0))
            continue;
        if ((is_installed || (is_innermost && !is_computed)) &&
            has_word(function,
                     LIST_OF("init", "build", "load_", "restore", "create", "pretrained")))
            signs |= SETS_UP;
        if (has_word(function, LIST_OF("forward", "construct")) ||
            (strstr(function, "__call__") && !strstr(file, "-packages/tensorflow/") &&
             !strstr(file, "-packages/jax/")))
            signs |= RUNS_LAYER;
        if (is_installed && has_word(function, LIST_OF("vjp", "linearize")))
            signs |= DIFFERENTIATES;
        is_innermost &= is_installed || strchr(function, '<');
    }
    return signs;
}

bool layer_loop_made(const struct catalog *catalog, const struct ledger *ledger, uint8_t device,
                     const struct pile *pile)
{
    uint64_t others = 0;
    unsigned signs;

    if (!pile->is_tensors || pile->is_stepwise ||
        !opaque_framework_of(catalog_name(catalog, catalog_stack(catalog, pile->stack)->owner)))
        return false;
    signs = signs_of(catalog, pile->stack, pile->is_computed);
    /* One step's gradients stay until the next has made its own. */
    if (signs & DIFFERENTIATES)
        return pile->rounds <= MOST_LAYERS;
    /* A pass that is still open has failed. */
    if (pile->rounds > MOST_LAYERS || !failures_ran_out_on(ledger, device))
        signs &= ~(unsigned)RUNS_LAYER;
    if (!signs)
        return false;
    vector_each (account, &ledger->accounts) {
        if (account->key.device == device && account->allocations > 1 &&
            account->key.class != ACCOUNT_BLOCKS &&
            account->turnover / account->allocations >= pile->bytes / (pile->blocks + 1) / TINY &&
            !(signs_of(catalog, account->key.stack, account->marks.is_computed) &
              (signs | SETS_UP)))
            others += account->allocations;
    }
    return others < pile->rounds;
}
