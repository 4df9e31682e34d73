#include "tracker/ledger/holders/searches.h"

#include "tracker/events/marks.h"
#include "tracker/ledger/holders/at_failure.h"
#include "tracker/ledger/holders/tally.h"
#include "tracker/ledger/oom/progress.h"
#include "tracker/ledger/store/store.h"
#include "tracker/ledger/training/roles.h"

enum {
    MOST_FOUND = MAX_DEVICES * (MOST_HOLDERS + 1)
};

void searches_begin(struct ledger *ledger, const struct event *event)
{
    struct search_books *books = &ledger->searches;

    searches_free(books);
    books->began = event->reason && event->reason < SEARCH_REASONS ? ledger->events + 1 : 0;
    books->began_time = ledger->time;
    books->reason = (uint8_t)event->reason;
}

void searches_add_holder(struct ledger *ledger, const struct event *event)
{
    struct search_books *books = &ledger->searches;
    struct found_holder holder = {
        {event->path, event->function, (uint32_t)event->shared_with, (uint32_t)event->largest_path,
         (uint32_t)event->shape,
         event->via > VIA_NATIVE && event->via < VIAS ? event->via : VIA_OBJECT,
         event->flags & FLAG_ALIKE, event->flags & FLAG_REST, event->flags & FLAG_VIEW},
        event->flags & FLAG_IDLE_RECORD};

    books->current = 0;
    if (event->via == VIA_NATIVE)
        books->native_shapes[event->device] = holder.names.shape;
    else if (books->found.count < MOST_FOUND && vector_push(&books->found, holder))
        books->current = (uint32_t)books->found.count;
    else
        books->began = 0;
}

/* A graph also saves what has a role of its own, such as a gathered weight or a cast of one. */
static void correct_role(struct ledger *ledger, struct block *tensor, const struct event *event)
{
    enum role inferred = roles_of_live(ledger, tensor);
    enum role shown = event->shown_role < ROLES ? event->shown_role : ROLE_UNKNOWN;

    if (shown == ROLE_ACTIVATIONS && inferred != ROLE_UNKNOWN &&
        (inferred != ROLE_TEMPORARIES || (tensor->marks & MARK_HINT) == HINT_WORKSPACE))
        return;
    /* One of a pass that is running may yet be saved. */
    if (shown || (inferred == ROLE_ACTIVATIONS && event->flags & FLAG_NOT_SAVED &&
                  tensor->born < ledger->lifetimes.forwards.lap_began))
        tensor->shown_role = shown + 1;
    if (shown == ROLE_WEIGHTS)
        ledger->searches.weights_were_seen = ledger->searches.began;
}

/* Another thread may have freed the tensor meanwhile, and been given its address again. */
void searches_add_tensor(struct ledger *ledger, const struct event *event)
{
    struct search_books *books = &ledger->searches;
    uint32_t id = store_find(ledger, event->space, event->address, BLOCK_INNER)
                      ?: store_find(ledger, event->space, event->address, 0);

    if (!id || !block_is_live_tensor(block_at(ledger, id)) ||
        block_at(ledger, id)->born >= books->began)
        return;
    correct_role(ledger, block_at(ledger, id), event);
    if (books->current && !table_put(&books->holder_numbers, id, 0, books->current))
        books->began = 0;
}

static const struct failure *latest_failure(const struct ledger *ledger)
{
    const struct failure *latest = NULL;

    vector_each (failure, &ledger->oom.failures) {
        if (failure->device != DEVICE_PINNED && !failure_is_all_in_doubt(failure) &&
            (!latest || failure->last_position > latest->last_position))
            latest = failure;
    }
    return latest;
}

bool searches_are_owed_to_failure(const struct ledger *ledger)
{
    const struct failure *failure = latest_failure(ledger);

    return failure && failure->last.position > ledger->searches.failure_searched &&
           !progress_got_past(ledger, failure, 0);
}

bool searches_have_missed_refusal(const struct ledger *ledger)
{
    const struct failure *failure = latest_failure(ledger);

    return failure && failure->last_position > ledger->searches.failure_searched;
}

bool searches_would_repeat(const struct ledger *ledger)
{
    const struct failure *failure = latest_failure(ledger);

    return failure && failure->first.position < ledger->searches.failure_searched;
}

void searches_end(struct ledger *ledger, const struct event *event)
{
    struct search_books *books = &ledger->searches;
    const struct failure *failure = latest_failure(ledger);
    struct holders search = {.time = books->began_time,
                             .duration = ledger->time - books->began_time,
                             .objects = event->objects,
                             .reason = books->reason,
                             .is_cut_short = event->flags & FLAG_CUT_SHORT,
                             .lacks_graphs = event->flags & FLAG_NO_GRAPHS};

    for (size_t id = DEVICE_PINNED + 1;
         books->began && books->reason != SEARCH_OF_OPTIMIZERS && id < MAX_DEVICES; id++) {
        struct device *device = ledger->devices[id];

        if (!device)
            continue;
        vector_free(&device->holders.rows);
        device->holders = search;
        holders_tally(&device->holders, ledger, (struct extent){(uint8_t)id, books->began, 0});
        holders_name_growth(ledger, (uint8_t)id);
    }
    if (books->began && books->reason == SEARCH_AT_FAILURE && failure)
        holders_add_to_scenes(ledger, &search, failure);
    if (books->reason == SEARCH_AT_FAILURE)
        books->failure_searched = ledger->events;
    searches_free(books);
}

void searches_free(struct search_books *books)
{
    books->began = books->current = 0;
    memset(books->native_shapes, 0, sizeof books->native_shapes);
    vector_free(&books->found);
    table_free(&books->holder_numbers);
}
