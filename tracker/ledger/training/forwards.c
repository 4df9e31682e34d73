#include "tracker/ledger/training/forwards.h"

#include "tracker/ledger/training/loads.h"

enum {
    /* Counts of an account's live tensors. A loop holds its last result while it makes the next. */
    SEVERAL = 3,
    LARGEST_BATCH = 16,
    PILE_ACROSS_CALLS = 2,
    PILE_ACROSS_LAPS = 4,
    PILE_ACROSS_STEPS = 3
};

static void begin_call(struct ledger *ledger, const struct block *tensor)
{
    struct forwards *forwards = &ledger->lifetimes.forwards;

    forwards->began[++forwards->count % RECENT_FORWARDS] = tensor->born;
    if (forwards->count == 1)
        forwards->first_began = tensor->born;
    loads_note_call(&ledger->lifetimes.loads, tensor->born);
    forwards->is_running = true;
    forwards->input = forwards->outside;
    forwards->input_grew = tensor->size > forwards->first_size && forwards->count > 1;
    forwards->first_size = tensor->size;
    forwards->first_account = tensor->account;
    forwards->largest = forwards->since = 0;
}

static void follow_layer(struct ledger *ledger, const struct block *tensor)
{
    struct forwards *forwards = &ledger->lifetimes.forwards;

    if (!forwards->is_running)
        begin_call(ledger, tensor);
    if (tensor->account == forwards->first_account)
        forwards->lap_began = tensor->born;
    if (tensor->size > forwards->largest)
        forwards->largest = tensor->size;
    /* A dataset is also made just ahead of a call, but it dwarfs what the layers make. */
    if (forwards->input.account && forwards->input.size <= forwards->largest) {
        struct habits *input = &ledger->lifetimes.habits.items[forwards->input.account];

        input->is_beside_call = true;
        input->feeds = tensor->marks & MARK_IN_GRAPH ? tensor->account : 0;
        forwards->input.account = 0;
    }
    forwards->last_born = tensor->born;
}

static void follow_outside(struct forwards *forwards, struct habits *habits,
                           const struct block *tensor)
{
    bool is_plain = hint_of_tensor(tensor) == HINT_NONE && !(tensor->marks & MARK_BACKWARD);

    /* Another thread may load the next batch while the layers run. */
    if (!(tensor->marks & (MARK_DRIVER | MARK_BACKWARD)))
        return;
    forwards->is_running = false;
    forwards->outside = (struct call_input){tensor->size, is_plain ? tensor->account : 0};
    forwards->since += is_plain ? 1 : LONGEST_WAKE + 1;
    habits->is_beside_call |= forwards_may_follow_call(forwards, tensor->size);
}

/* By what is left of earlier rounds, when an account makes its first tensor of a new one. A graph
 * holds its tensors through the calls of a step. */
static bool keeps_piling(const struct ledger *ledger, const struct habits *habits,
                         const struct block *tensor, uint64_t live)
{
    const struct forwards *forwards = &ledger->lifetimes.forwards;

    if (tensor->marks & MARK_IN_GRAPH || (habits->is_in_layer && tensor->marks & MARK_BACKWARD))
        return live >= PILE_ACROSS_STEPS && habits->last_born < ledger->phases.step_ended;
    if (!habits->is_in_layer)
        return habits->last_born < forwards_began(forwards, 0)
                   ? live > 2 * (uint64_t)habits->in_call
                   : live > 2 * LARGEST_BATCH;
    return (live >= PILE_ACROSS_CALLS && habits->last_born < forwards_began(forwards, 0)) ||
           (live >= PILE_ACROSS_LAPS && habits->last_born < forwards->lap_began);
}

/* Results grow with the input too, and that is no accumulation. */
static void follow_sizes(const struct forwards *forwards, struct habits *habits, uint64_t size,
                         uint64_t live)
{
    if (!live || size <= habits->last_size)
        habits->stays++;
    else if (habits->concatenates || !forwards->input_grew)
        habits->rises++;
    habits->longer_ones |= size > habits->last_size && habits->last_born < forwards->lap_began;
}

/* Returns the habits of the tensor's account, or NULL when there is no memory. */
static struct habits *open_habits(struct lifetimes *lifetimes, uint32_t account)
{
    if (account >= lifetimes->habits.count) {
        if (!vector_reserve(&lifetimes->habits, (size_t)account + 1))
            return NULL;
        lifetimes->habits.count = (size_t)account + 1;
    }
    return &lifetimes->habits.items[account];
}

void forwards_note_birth(struct ledger *ledger, const struct block *tensor, uint16_t flags)
{
    struct forwards *forwards = &ledger->lifetimes.forwards;
    struct habits *habits = open_habits(&ledger->lifetimes, tensor->account);
    const struct account *account = &ledger->accounts.items[tensor->account];
    enum hint hint = hint_of_tensor(tensor);

    if (!habits || hint == HINT_WORKSPACE)
        return;
    habits->is_in_layer = hint == HINT_FORWARD || flags & FLAG_KV_CACHE;
    habits->concatenates = flags & FLAG_CONCATENATED;
    habits->is_scratch = flags & FLAG_SCRATCH;
    habits->is_kv_cache = flags & FLAG_KV_CACHE;
    habits->is_loaded = flags & FLAG_LOADED;
    habits->is_copied = flags & FLAG_COPIED;
    loads_count(&ledger->lifetimes.loads, habits, tensor, 1);
    if (hint == HINT_FORWARD && !(tensor->marks & MARK_BACKWARD))
        follow_layer(ledger, tensor);
    else if (hint == HINT_NONE || hint == HINT_OPTIMIZER || hint == HINT_MODEL_SETUP)
        follow_outside(forwards, habits, tensor);
    if (account->allocations) {
        habits->keeps |= keeps_piling(ledger, habits, tensor, account->now.blocks);
        habits->has_several |= !habits->is_in_layer && account->now.blocks >= SEVERAL;
        habits->turns_over |= account->allocations > account->now.blocks;
        follow_sizes(forwards, habits, tensor->size, account->now.blocks);
        habits->calls_trained += habits->last_born < ledger->phases.passes_began[0];
    }
    if (!account->allocations || habits->last_born < forwards_began(forwards, 0)) {
        habits->calls++;
        habits->in_call = 0;
    }
    habits->in_call++;
    if (account->now.blocks >= habits->most_live)
        habits->most_live++;
    forwards->interleavings += (flags & FLAG_INTERLEAVED) != 0;
    habits->last_born = tensor->born;
    habits->last_size = tensor->size;
    if (habits->concatenates && habits->is_in_layer) {
        forwards->last_concatenated = tensor->born;
        forwards->has_kv_cache |= habits_show_kv_cache(habits);
    }
}

void forwards_note_death(struct ledger *ledger, const struct block *tensor)
{
    const struct forwards *forwards = &ledger->lifetimes.forwards;
    struct habits *habits;

    if (hint_of_tensor(tensor) != HINT_FORWARD || tensor->born >= forwards->lap_began ||
        tensor->marks & (MARK_IN_GRAPH | MARK_BACKWARD) || ledger->phases.marks & MARK_BACKWARD ||
        !(habits = open_habits(&ledger->lifetimes, tensor->account)))
        return;
    habits->outlasted++;
    habits->lingered += tensor->born < forwards_began(forwards, 2);
    /* A line that runs once has no later round at which to count. */
    habits->keeps |= habits->last_born < forwards_began(forwards, 0) &&
                     ledger->accounts.items[tensor->account].now.blocks >= PILE_ACROSS_CALLS;
}
