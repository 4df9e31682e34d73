#include "shim/frameworks/jax/executables.h"

#include <errno.h>

#include "shim/core/fork.h"
#include "shim/core/session.h"
#include "shim/frameworks/xla/runs.h"
#include "tracker/base/inlining.h"

enum {
    TABLE_LIMIT = 16 << 20
};

/* An entry of the first is an executable's address, and its value the id of a plan, or 0. */
static struct intern executables, plans;

/* What eager code initialises and updates its weights with. */
static const char fillers[] =
    " jit_broadcast_in_dim jit_convert_element_type jit_iota jit_copy jit_reshape jit_transpose "
    "jit__normal jit__uniform jit__truncated_normal jit_add jit_subtract jit_sub jit_multiply "
    "jit_mul jit_true_divide jit_div jit_sqrt jit_integer_pow jit__where jit_clip ";

static bool ask(const struct pjrt_table *table, enum pjrt_function function, void *subject,
                struct pjrt_arguments *answer)
{
    void *error;

    *answer = (struct pjrt_arguments){.size = sizeof *answer, .subject = subject};
    if (!(error = table->functions[function](answer)))
        return true;
    *answer = (struct pjrt_arguments){.size = sizeof *answer, .subject = error};
    table->functions[PJRT_ERROR_DESTROY](answer);
    return false;
}

RARE static uint32_t add_plan(const struct pjrt_table *table, void *loaded)
{
    struct run_plan plan = {0};
    struct pjrt_arguments answer;
    void *executable =
        ask(table, PJRT_LOADED_GET_EXECUTABLE, loaded, &answer) ? answer.executable : NULL;

    if (executable && ask(table, PJRT_EXECUTABLE_NAME, executable, &answer)) {
        plan.frame = runs_add_frame(answer.name, answer.name_length, "");
        plan.temporaries_frame = runs_add_frame(answer.name, answer.name_length, " (temp block)");
        plan.computes = !runs_is_listed(answer.name, answer.name_length, fillers);
    }
    if (executable && ask(table, PJRT_EXECUTABLE_MEMORY_STATS, executable, &answer)) {
        plan.temporary_bytes = (uint64_t)answer.temporary_bytes;
        plan.output_bytes = (uint64_t)(answer.output_bytes - answer.alias_bytes);
    }
    if (!plan.temporary_bytes)
        plan.temporaries_frame = 0;
    if (executable)
        ask(table, PJRT_EXECUTABLE_DESTROY, executable, &answer);
    return intern_add(&plans, &plan, sizeof plan, TABLE_LIMIT);
}

static const struct run_plan *plan_of(const struct pjrt_table *table, void *loaded)
{
    static const struct run_plan unknown;
    int saved = errno;
    _Atomic uint32_t *id =
        intern_value(&executables, intern_add(&executables, &loaded, sizeof loaded, TABLE_LIMIT));
    const struct run_plan *plan;

    if (id && !*id)
        *id = add_plan(table, loaded) ?: UINT32_MAX;
    plan = id ? intern_get(&plans, *id, &(size_t){0}) : NULL;
    errno = saved;
    return plan ? plan : &unknown;
}

void *executables_run(const struct pjrt_table *table, struct pjrt_arguments *arguments)
{
    int run = runs_begin(plan_of(table, arguments->subject));
    void *error = table->functions[PJRT_LOADED_EXECUTE](arguments);

    runs_end(run);
    return error;
}

void *executables_destroy(const struct pjrt_table *table, struct pjrt_arguments *arguments)
{
    _Atomic uint32_t *id = intern_value(
        &executables, intern_find(&executables, &arguments->subject, sizeof arguments->subject));

    if (id)
        *id = 0;
    return table->functions[PJRT_LOADED_DESTROY](arguments);
}

static void mend_after_fork(void)
{
    intern_after_fork(&executables);
    intern_after_fork(&plans);
}
AFTER_FORK(mend_after_fork);
