/* Follows a training loop through its backward passes, optimizer calls and steps, from the marks on
 * its tensors. */
#ifndef TRACKER_LEDGER_TRAINING_PHASES_H
#define TRACKER_LEDGER_TRAINING_PHASES_H

#include "tracker/events/marks.h"
#include "tracker/ledger/books/books.h"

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
    phases->marks = marks_state_role(event->marks) ? 0 : event->marks;
    if (phases->marks || event->type == EVENT_GAVE_UP)
        phases_read_marks(ledger, event);
}

#endif
