#include "tracker/ledger/totals/overhead.h"

#include "tracker/ledger/totals/devices.h"

/* What happened between two samples. */
struct window {
    struct spender *lead; /* a rise is booked to it */
    size_t spenders;
    unsigned ended; /* a bit for each cause */
};

void overhead_books_free(struct overhead_books *books)
{
    vector_free(&books->spenders);
    table_free(&books->by_stack);
    table_free(&books->by_handle);
    table_free(&books->groups);
}

/* An index plus one, or 0 when there is no memory. */
static uint32_t spender_of(struct overhead_books *books, uint8_t cause, uint32_t stack)
{
    uint32_t id = table_get(&books->by_stack, stack, cause);

    if (id)
        return id;
    if ((!books->spenders.count && !vector_push(&books->spenders, (struct spender){0})) ||
        !vector_push(&books->spenders,
                     (struct spender){.expense = {.stack = stack, .cause = cause}}))
        return 0;
    id = (uint32_t)books->spenders.count;
    return table_put(&books->by_stack, stack, cause, id) ? id : 0;
}

static struct climb_point point_now(const struct ledger *ledger)
{
    return (struct climb_point){ledger->time, ledger->steps, ledger->growth.work};
}

static void climb_to(const struct ledger *ledger, struct climb *climb, uint64_t level)
{
    bool is_new_step = ledger->steps != climb->last.step;

    if (level <= climb->high)
        return;
    if (!climb->high)
        climb->first = point_now(ledger);
    climb->steps += !climb->high || is_new_step;
    climb->rounds += !climb->high || is_new_step || ledger->growth.frees != climb->frees;
    climb->high = level;
    climb->frees = ledger->growth.frees;
    climb->last = point_now(ledger);
}

static bool end_handle(struct overhead_books *books, uint64_t handle, uint32_t cause)
{
    uint32_t id = table_get(&books->by_handle, handle, cause);

    if (!id)
        return false;
    books->spenders.items[id - 1].expense.live--;
    books->spenders.items[id - 1].just_ended++;
    table_remove(&books->by_handle, handle, cause);
    if (table_get(&books->groups, handle, cause))
        table_remove(&books->groups, handle, cause);
    return true;
}

static void end_group(struct overhead_books *books, uint64_t group)
{
    /* A removal can move another entry into the slot. */
    for (size_t at = 0; at < books->groups.capacity;) {
        struct table_slot slot = books->groups.slots[at];

        if (!slot.value || slot.value != group || !end_handle(books, slot.key, slot.tag))
            at++;
    }
}

static void note_ended(struct ledger *ledger, const struct event *event)
{
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        struct device *device = ledger->devices[id];

        if (!device || !end_handle(&device->overhead, event->object, event->cause))
            continue;
        device->overhead.changed = ledger->events + 1;
        if (event->cause == CAUSE_CONTEXT)
            end_group(&device->overhead, event->object);
    }
}

static bool note_made(struct ledger *ledger, struct overhead_books *books,
                      const struct event *event)
{
    uint8_t cause = (uint8_t)event->cause;
    uint32_t id = spender_of(books, cause, event->stack);
    struct spender *spender;

    if (!id)
        return false;
    books->changed = ledger->events + 1;
    spender = &books->spenders.items[id - 1];
    spender->expense.made++;
    spender->just_made++;
    if (!cause_has_handles(cause))
        return true;
    end_handle(books, event->object, cause);
    if (!table_put(&books->by_handle, event->object, cause, id))
        return false;
    climb_to(ledger, &spender->climb, ++spender->expense.live);
    return !event->group || table_put(&books->groups, event->object, cause, event->group);
}

void overhead_note_cause(struct ledger *ledger, const struct event *event)
{
    struct device *device;

    if (event->cause == CAUSE_OTHER || event->cause >= CAUSES)
        return;
    if (event->flags & FLAG_FREES)
        note_ended(ledger, event);
    else if ((device = device_open(ledger, event->device)))
        ledger->out_of_memory |= !note_made(ledger, &device->overhead, event);
}

/* A context outweighs all else. Otherwise the one that gained most handles leads. */
static bool leads(const struct spender *a, const struct spender *b)
{
    if ((a->expense.cause == CAUSE_CONTEXT) != (b->expense.cause == CAUSE_CONTEXT))
        return a->expense.cause == CAUSE_CONTEXT;
    return a->just_made + b->just_ended > b->just_made + a->just_ended;
}

static struct window window_of(struct overhead_books *books)
{
    struct window window = {0};

    vector_each (spender, &books->spenders) {
        window.spenders += spender->just_made || spender->just_ended;
        if (spender->just_ended)
            window.ended |= 1U << spender->expense.cause;
        if (spender->just_made && (!window.lead || leads(spender, window.lead)))
            window.lead = spender;
    }
    return window;
}

static void book_rise(struct overhead_books *books, const struct window *window, uint64_t rise)
{
    struct expense *lead = &(window->lead ? window->lead : books->spenders.items)->expense;

    if (!window->lead || window->spenders == 1) {
        lead->alone += rise;
        return;
    }
    lead->shared += rise;
    vector_each (spender, &books->spenders) {
        if (rise && spender != window->lead && (spender->just_made || spender->just_ended))
            lead->shared_with |= 1U << spender->expense.cause;
    }
}

/* A fall comes out of the likeliest expenses first. */
enum likelihood {
    ENDED,
    TIED_TO_WHAT_ENDED,
    UNEXPLAINED,
    UNRELATED,
    LIKELIHOODS
};

static enum likelihood likelihood_of(const struct spender *spender, unsigned ended)
{
    const unsigned holds_kernels = 1U << CAUSE_CONTEXT | 1U << CAUSE_MODULE | 1U << CAUSE_LIBRARY;

    if (spender->just_ended)
        return ENDED;
    if (spender->expense.shared_with & ended ||
        (spender->expense.cause == CAUSE_KERNEL && ended & holds_kernels))
        return TIED_TO_WHAT_ENDED;
    return spender->expense.cause == CAUSE_OTHER ? UNEXPLAINED : UNRELATED;
}

static void take(uint64_t *from, uint64_t *fall)
{
    uint64_t part = *from < *fall ? *from : *fall;

    *from -= part;
    *fall -= part;
}

static void book_fall(struct overhead_books *books, const struct window *window, uint64_t fall)
{
    for (enum likelihood likelihood = 0; likelihood < LIKELIHOODS; likelihood++) {
        for (size_t i = books->spenders.count; fall && i-- > 0;) {
            struct spender *spender = &books->spenders.items[i];

            if (likelihood_of(spender, window->ended) != likelihood)
                continue;
            take(&spender->expense.shared, &fall);
            take(&spender->expense.alone, &fall);
        }
    }
}

/* What stays booked: an expense whose last handle has ended takes nothing. */
static uint64_t still_booked(struct overhead_books *books)
{
    uint64_t booked = 0;

    vector_each (spender, &books->spenders) {
        if (spender->just_ended && !spender->expense.live)
            spender->expense.alone = spender->expense.shared = 0;
        booked += expense_bytes(&spender->expense);
    }
    return booked;
}

static void close_window(const struct ledger *ledger, struct spender *spender)
{
    struct climb *climb = &spender->climb;
    uint64_t bytes = expense_bytes(&spender->expense);

    spender->just_made = spender->just_ended = 0;
    if (!spender->expense.shared)
        spender->expense.shared_with = 0;
    if (!cause_has_handles(spender->expense.cause)) {
        if (!climb->high)
            climb->first_bytes = bytes;
        climb_to(ledger, climb, bytes);
    }
    if (bytes > expense_bytes(&climb->top)) {
        climb->top = spender->expense;
        climb->top_point = climb->last;
    }
}

void overhead_note_sample(struct ledger *ledger, struct device *device, uint64_t overhead)
{
    struct overhead_books *books = &device->overhead;
    struct window window = window_of(books);
    uint64_t booked = still_booked(books);

    if (!books->spenders.count)
        return;
    if (overhead >= booked)
        book_rise(books, &window, overhead - booked);
    else
        book_fall(books, &window, booked - overhead);
    if (device->context_count == books->sampled_contexts + 1 &&
        books->sampled_contexts < MOST_CONTEXTS && overhead > booked && window.lead &&
        window.lead->expense.cause == CAUSE_CONTEXT && !window.lead->just_ended)
        books->contexts[books->sampled_contexts] =
            (struct context_cost){overhead - booked, true, window.spenders > 1};
    books->sampled_contexts = device->context_count;
    vector_each (spender, &books->spenders)
        close_window(ledger, spender);
}

void overhead_withdraw_samples(struct overhead_books *books)
{
    vector_each (spender, &books->spenders) {
        struct expense *expense = &spender->expense;

        expense->alone = expense->shared = 0;
        spender->just_made = cause_has_handles(expense->cause) ? expense->live : expense->made;
        spender->climb = (struct climb){0};
    }
    books->sampled_contexts = 0;
    for (size_t i = 0; i < MOST_CONTEXTS; i++)
        books->contexts[i] = (struct context_cost){0};
}
