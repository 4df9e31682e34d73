/* Follows a training loop through its backward passes, optimizer calls and steps, from the marks
 * on its tensors. Moments are positions in the event stream. It starts as all zeros. */
#ifndef TRACKER_LEDGER_PHASES_H
#define TRACKER_LEDGER_PHASES_H

#include <stdbool.h>

#include "tracker/base/table.h"
#include "tracker/events/event.h"
#include "tracker/events/marks.h"

struct block;
struct ledger;

struct phases {
    uint8_t marks; /* of the event that is being applied */
    bool in_pass, in_optimizer, optimizer_records;
    bool recomputes; /* a forward pass has run inside a backward one: checkpointing is on */
    uint64_t began;  /* the pass or the optimizer call that is running, or was last */

    uint64_t passes;          /* that ran to their end */
    uint64_t passes_began[2]; /* the last of those, and the one before */
    uint64_t first_pass_began, first_pass_ended, pass_ended, optimizer_ended, step_ended;
    uint64_t failed, failed_phase_began;

    /* Counts of tensors that a pass made: in the one that runs, and left by earlier ones. */
    uint64_t newborn, survivors, survivors_after_pass, most_survivors;
    bool were_released, were_remade;
    struct table gradient_sizes; /* one more than the gradients of a size that no weight explains */

    uint64_t steps, passes_in_step, passes_in_last_step, most_passes_in_step;
    bool steps_are_regular;
};

static inline bool marks_say_backward(uint8_t marks)
{
    return (marks & (MARK_BACKWARD | MARK_RECORDING)) == MARK_BACKWARD &&
           (marks & MARK_HINT) == HINT_NONE;
}

/* One pass alone may be a server's, which asked for a gradient once. */
static inline bool phases_show_training(const struct phases *phases)
{
    return phases->passes > 1 ||
           (phases->passes && (phases->optimizer_ended || phases->in_optimizer));
}

void phases_read_marks(struct ledger *ledger, const struct event *event);
void phases_note_death(struct ledger *ledger, const struct block *tensor);

/* Before each event is applied. */
static inline void phases_observe(struct ledger *ledger, struct phases *phases,
                                  const struct event *event)
{
    phases->marks = event->marks;
    if (event->marks || event->type == EVENT_GAVE_UP)
        phases_read_marks(ledger, event);
}

#endif
