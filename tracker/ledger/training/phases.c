#include "tracker/ledger/training/phases.h"

#include "tracker/ledger/totals/step_sizes.h"
#include "tracker/ledger/totals/steps.h"

enum {
    MOST_GRADIENT_SIZES = 4096
};

/* A fused optimizer over buffers that are never released shows its first step and no other, and
 * any job drops its gradients at its end. So steps are believed only while they keep coming. */
static void publish_count(struct ledger *ledger)
{
    const struct phases *phases = &ledger->phases;

    if (phases->steps_are_regular && phases->passes_in_step <= 4 * phases->most_passes_in_step + 8)
        steps_set(ledger, STEPS_OPTIMIZER, phases->steps);
    else
        steps_set(ledger, STEPS_BACKWARD, phases->passes);
}

static void end_step(struct ledger *ledger)
{
    struct phases *phases = &ledger->phases;

    if (!phases->passes_in_step)
        return;
    phases->steps++;
    phases->step_ended = ledger->events;
    phases->steps_are_regular =
        phases->steps > 2 || phases->passes_in_step <= phases->passes_in_last_step;
    phases->passes_in_last_step = phases->passes_in_step;
    if (phases->passes_in_step > phases->most_passes_in_step)
        phases->most_passes_in_step = phases->passes_in_step;
    phases->passes_in_step = 0;
    publish_count(ledger);
}

/* A size drops out if more of the older tensors have it than gradients do. */
static void note_gradient_sizes(struct ledger *ledger)
{
    struct table *sizes = &ledger->phases.gradient_sizes;
    uint32_t left;

    vector_each (block, &ledger->blocks) {
        if (!block->state || !marks_say_backward(block->marks))
            continue;
        if ((left = table_get(sizes, block->size, 0)) || sizes->count < MOST_GRADIENT_SIZES)
            (void)table_put(sizes, block->size, 0, left ? left + 1 : 2);
    }
    vector_each (block, &ledger->blocks) {
        if (!block->state || !block->marks || block->marks & MARK_BACKWARD ||
            (block->marks & MARK_HINT) > HINT_MODEL_SETUP)
            continue;
        if ((left = table_get(sizes, block->size, 0)) > 1)
            (void)table_put(sizes, block->size, 0, left - 1);
        else if (left)
            table_remove(sizes, block->size, 0);
    }
}

static bool has_frames(const struct ledger *ledger, const struct block *tensor)
{
    uint32_t stack = ledger->accounts.items[tensor->account].key.stack;

    return ledger->catalog && catalog_stack(ledger->catalog, stack)->count;
}

static void begin_pass(struct ledger *ledger)
{
    struct phases *phases = &ledger->phases;

    phases->in_pass = true;
    phases->began = ledger->events;
    if (!phases->were_released || phases->were_remade)
        return;
    phases->were_remade = true;
    /* With no stack to tell by, what the first pass made and is still there may be a workspace. */
    vector_each (block, &ledger->blocks) {
        if (block->state && marks_say_backward(block->marks) &&
            block->born < phases->first_pass_ended && !has_frames(ledger, block))
            (void)table_put(&phases->doubted_sizes, block->size, 0, 1);
    }
}

static void end_pass(struct ledger *ledger)
{
    struct phases *phases = &ledger->phases;

    phases->in_pass = false;
    phases->pass_ended = ledger->events;
    phases->survivors += phases->newborn;
    phases->survivors_after_pass = phases->survivors;
    if (phases->survivors > phases->most_survivors)
        phases->most_survivors = phases->survivors;
    phases->newborn = 0;
    if (phases->failed > phases->began)
        return;
    phases->finished = ledger->events;
    if (!phases->passes++) {
        phases->first_pass_began = phases->began;
        phases->first_pass_ended = ledger->events;
        note_gradient_sizes(ledger);
    }
    phases->passes_began[1] = phases->passes_began[0];
    phases->passes_began[0] = phases->began;
    phases->passes_in_step++;
    publish_count(ledger);
}

/* A death has no stack. But an optimizer records no graph, so one that does is past it. */
static void follow_optimizer(struct ledger *ledger, uint8_t marks, bool is_birth)
{
    struct phases *phases = &ledger->phases;

    if (is_birth && (marks & MARK_HINT) == HINT_OPTIMIZER) {
        if (!phases->in_optimizer && !phases->in_pass)
            phases->began = ledger->events;
        phases->in_optimizer = true;
        phases->optimizer_records = marks & MARK_RECORDING;
    } else if (phases->in_optimizer && marks & (MARK_DRIVER | MARK_BACKWARD) &&
               (is_birth || (marks & MARK_RECORDING && !phases->optimizer_records))) {
        phases->in_optimizer = false;
        phases->optimizer_ended = phases->finished = ledger->events;
        end_step(ledger);
    }
}

/* Tries that fail one after the other count as one step. */
static void note_failure(struct phases *phases, uint64_t now)
{
    uint64_t began = phases->finished;

    if (began > phases->failed || !phases->failed) {
        memmove(phases->failed_steps + 1, phases->failed_steps,
                sizeof phases->failed_steps - sizeof *phases->failed_steps);
        phases->failed_steps[0].began = began;
    }
    phases->failed = phases->failed_steps[0].ended = now;
}

void phases_read_marks(struct ledger *ledger, const struct event *event)
{
    struct phases *phases = &ledger->phases;
    bool is_birth = event->type == EVENT_TENSOR || event->type == EVENT_ALLOC;

    if (event->type == EVENT_GAVE_UP || event->type == EVENT_FAILED) {
        note_failure(phases, ledger->events);
        return;
    }
    if (event->marks & MARK_BACKWARD && !phases->in_pass)
        begin_pass(ledger);
    else if ((event->marks & (MARK_BACKWARD | MARK_DRIVER)) == MARK_DRIVER && phases->in_pass)
        end_pass(ledger);
    if ((event->marks & MARK_HINT) != HINT_WORKSPACE)
        follow_optimizer(ledger, event->marks, is_birth);
    phases->recomputes |=
        event->marks & MARK_BACKWARD && (event->marks & MARK_HINT) == HINT_FORWARD;
    if (is_birth && marks_say_backward(event->marks)) {
        step_sizes_note_birth(ledger, event->size);
        phases->newborn++;
    }
}

/* A pass also leaves a few things that go at other times, such as the gradient of its input. */
void phases_note_death(struct ledger *ledger, const struct block *tensor)
{
    struct phases *phases = &ledger->phases;

    if (!marks_say_backward(tensor->marks))
        return;
    if (tensor->born >= phases->pass_ended) {
        phases->newborn -= phases->newborn > 0;
        return;
    }
    phases->survivors -= phases->survivors > 0;
    if (phases->doubted_sizes.count)
        table_remove(&phases->doubted_sizes, tensor->size, 0);
    if (!phases->in_pass &&
        3 * (phases->survivors_after_pass - phases->survivors) >= phases->most_survivors) {
        phases->were_released = true;
        end_step(ledger);
    }
}
