#include "tracker/ledger/training/lifetimes.h"

#include "tracker/ledger/training/forwards.h"
#include "tracker/ledger/training/loads.h"
#include "tracker/ledger/training/phases.h"

/* An end whose meaning depends on what the tensor's account goes on to do. */
enum fate {
    UNDECIDED = ROLES,
    FATE_SHORT,    /* it had a short life */
    FATE_REPLACED, /* one that ended in the next call, whose layers were concatenating */
    FATE_DROPPED,  /* it was in a graph, and went before any backward pass */
};

enum {
    /* Lives, in events. */
    BRIEF_LIFE = 4,
    LONGEST_TEMPORARY = 20000,
    MOST_IN_FLIGHT = 3, /* of one account's temporaries */
    LEAST_INTERLEAVINGS = 4,
    LEAST_TURNS = 4, /* of all that an account had live at once */
    MOST_WEIGHT_SIZES = 4096,
    /* An allocator may leave a large block up to this much longer than was asked. */
    SLACK_BITS = 20
};

static bool is_brief(const struct ledger *ledger, const struct block *tensor)
{
    return ledger->events - tensor->born <= BRIEF_LIFE;
}

/* An exception keeps what its step had made for longer than the job would have. */
static bool was_cut_short(const struct phases *phases, const struct block *tensor)
{
    if (tensor->born >= phases->failed)
        return false;
    for (size_t i = 0; i < RECENT_FAILED_STEPS; i++) {
        if (phases->failed_steps[i].began <= tensor->born &&
            tensor->born < phases->failed_steps[i].ended)
            return true;
    }
    return false;
}

/* The first pass also makes its libraries' workspaces, which stay when gradients are remade. */
static enum role role_of_survivor(const struct phases *phases, const struct block *tensor)
{
    return tensor->born < phases->first_pass_ended && phases->were_remade ? ROLE_TEMPORARIES
                                                                          : ROLE_GRADIENTS;
}

/* Batches and datasets are also made ahead of a pass, so age alone makes no weight. */
static bool has_gradient(const struct phases *phases, const struct block *tensor)
{
    return tensor->born < phases->first_pass_began && phases_show_training(phases) &&
           !(tensor->marks & MARK_IN_GRAPH) &&
           table_get(&phases->gradient_sizes, tensor->size, 0) &&
           !table_get(&phases->doubted_sizes, tensor->size, 0);
}

/* A checkpoint's, which a look at the real weights has passed over. */
static bool is_spare_copy(const struct ledger *ledger, const struct block *tensor)
{
    return tensor->born < ledger->searches.weights_were_seen &&
           habits_of(ledger, tensor->account)->is_loaded;
}

/* What is settled however the tensor ends. */
static unsigned role_by_age(const struct ledger *ledger, const struct block *tensor)
{
    const struct phases *phases = &ledger->phases;

    if (tensor->shown_role)
        return tensor->shown_role - 1U;
    switch (hint_of_tensor(tensor)) {
    case HINT_WORKSPACE:
        return ROLE_TEMPORARIES;
    case HINT_WEIGHTS:
        return ROLE_WEIGHTS;
    case HINT_GRADIENTS:
        return ROLE_GRADIENTS;
    case HINT_KV_CACHE:
        return marks_state_role(tensor->marks) ? ROLE_KV_CACHE : UNDECIDED;
    case HINT_OPTIMIZER:
        return tensor->born < phases->optimizer_ended && !was_cut_short(phases, tensor)
                   ? ROLE_OPTIMIZER
                   : UNDECIDED;
    case HINT_NONE:
        /* Training loads its optimizer's state too, and has gradients to go by. */
        if (loads_show_weight(ledger, tensor) && !phases_show_training(phases))
            return ROLE_WEIGHTS;
        if (!marks_say_backward(tensor->marks))
            return has_gradient(phases, tensor) && !is_spare_copy(ledger, tensor) ? ROLE_WEIGHTS
                                                                                  : UNDECIDED;
        return tensor->born < phases->pass_ended && !was_cut_short(phases, tensor)
                   ? role_of_survivor(phases, tensor)
                   : UNDECIDED;
    default:
        return UNDECIDED;
    }
}

/* Threads that serve side by side cut each other's calls into pieces, and each holds its own
 * tensors. All that can be said then is whether an account's come and go. */
static bool is_shared_by_threads(const struct ledger *ledger, uint32_t account)
{
    return ledger->lifetimes.forwards.interleavings >= LEAST_INTERLEAVINGS &&
           !ledger->phases.passes && !habits_of(ledger, account)->concatenates;
}

/* Such as a dataset or a leak. A pipeline's activations also live through several passes, but not
 * past the end of a step. A loop may hand its batch to several models. */
static bool is_bystander(const struct ledger *ledger, const struct block *tensor)
{
    const struct phases *phases = &ledger->phases;
    bool is_in_layer = hint_of_tensor(tensor) == HINT_FORWARD;
    unsigned calls = habits_of(ledger, tensor->account)->turns_over ? RECENT_FORWARDS - 1
                     : is_in_layer                                  ? 1
                                                                    : 2;

    if (is_in_layer && tensor->marks & MARK_RECORDING && tensor->born < phases->passes_began[0])
        return tensor->born < phases->passes_began[1] && tensor->born < phases->step_ended;
    if (is_shared_by_threads(ledger, tensor->account))
        return ledger->events - tensor->born > LONGEST_TEMPORARY;
    return tensor->born < phases->passes_began[1] ||
           tensor->born < forwards_began(&ledger->lifetimes.forwards, calls) ||
           (!is_in_layer && tensor->born > phases->pass_ended &&
            ledger->events - tensor->born > LONGEST_TEMPORARY);
}

/* Inputs pile up with the graphs that saved them. */
static bool awaits_pass(const struct ledger *ledger, const struct block *tensor)
{
    const struct habits *habits = habits_of(ledger, tensor->account);
    const struct account *accounts = ledger->accounts.items;

    /* A view also makes a node, so outside layers the mark may fall on a script's own tensor. */
    if (!habits->is_in_layer && accounts[tensor->account].allocations == 1 &&
        tensor->born < forwards_began(&ledger->lifetimes.forwards, 2))
        return false;
    return tensor->born >= ledger->phases.passes_began[0] &&
           (tensor->marks & MARK_IN_GRAPH ||
            (habits->keeps && habits->feeds &&
             accounts[tensor->account].now.blocks <= accounts[habits->feeds].now.blocks + 1));
}

/* A batch may have several tensors, but unlike a checkpoint's they come and go with each call. */
static bool piles_up(const struct habits *habits)
{
    return habits->keeps || habits_accumulate(habits) ||
           (habits->has_several && !(habits->turns_over && habits->calls > 2));
}

/* A short life is no proof: the last things that a job keeps also die young, at its end. */
static enum role role_of_short_lived(const struct ledger *ledger, uint32_t account)
{
    const struct habits *habits = habits_of(ledger, account);

    if (habits_show_kv_cache(habits))
        return ROLE_KV_CACHE;
    if (is_shared_by_threads(ledger, account))
        return ledger->accounts.items[account].allocations >=
                       LEAST_TURNS * (uint64_t)habits->most_live
                   ? ROLE_TEMPORARIES
                   : ROLE_UNKNOWN;
    return !piles_up(habits) &&
                   (habits->is_in_layer || habits->turns_over || habits->is_beside_call)
               ? ROLE_TEMPORARIES
               : ROLE_UNKNOWN;
}

/* In training, what a graph drops before the pass was never saved. */
static bool is_trained(const struct ledger *ledger, const struct habits *habits)
{
    uint64_t trained = habits->calls_trained;

    trained += habits->last_born < ledger->phases.passes_began[0];
    return 4 * trained >= habits->calls;
}

enum role lifetimes_role_of_fate(const struct ledger *ledger, uint8_t fate, uint32_t account)
{
    const struct habits *habits = habits_of(ledger, account);

    if (fate < ROLES)
        return fate;
    if (fate == FATE_DROPPED)
        return is_trained(ledger, habits) ? ROLE_TEMPORARIES : ROLE_ACTIVATIONS;
    /* The keys and values of a prompt have nothing to be concatenated to. */
    if (fate == FATE_REPLACED && habits->keeps && ledger->lifetimes.forwards.has_kv_cache)
        return ROLE_KV_CACHE;
    return role_of_short_lived(ledger, account);
}

/* A live tensor has no death to go by, so it takes the role of most of its account's dead. */
static enum role role_by_precedent(const struct habits *habits)
{
    unsigned all = 0;

    for (enum role role = 0; role < ROLES; role++)
        all += habits->votes[role];
    for (enum role role = 0; role < ROLES; role++) {
        if (habits->votes[role] && 4 * habits->votes[role] >= 3 * all)
            return role;
    }
    return ROLE_UNKNOWN;
}

static void vote(struct ledger *ledger, uint32_t account, enum role role)
{
    uint16_t *votes;

    if (account >= ledger->lifetimes.habits.count)
        return;
    votes = ledger->lifetimes.habits.items[account].votes;
    if (++votes[role] < UINT16_MAX)
        return;
    for (enum role other = 0; other < ROLES; other++)
        votes[other] /= 2;
}

static bool has_size_of_weight(const struct table *sizes, uint64_t size)
{
    uint64_t whole = size >> SLACK_BITS;

    if (!whole)
        return table_get(sizes, size, 0);
    return table_get(sizes, whole - 1, 1) || table_get(sizes, whole, 1) ||
           table_get(sizes, whole + 1, 1);
}

/* In a pass that is running or has failed. Before one has ended, only temporaries have died. */
static enum role role_in_backward(const struct ledger *ledger, const struct block *tensor)
{
    const struct table *sizes = &ledger->lifetimes.weight_sizes;
    enum role role = role_by_precedent(habits_of(ledger, tensor->account));

    if (!sizes->count || (role != ROLE_UNKNOWN && ledger->phases.passes && !ledger->phases.failed))
        return role;
    return has_size_of_weight(sizes, tensor->size) ? ROLE_GRADIENTS : ROLE_TEMPORARIES;
}

static enum role role_in_optimizer(const struct ledger *ledger, const struct habits *habits)
{
    enum role role = role_by_precedent(habits);

    if (habits->is_scratch)
        return ROLE_TEMPORARIES;
    return role == ROLE_UNKNOWN || !ledger->phases.optimizer_ended ? ROLE_OPTIMIZER : role;
}

static enum role role_of_plain(const struct ledger *ledger, const struct block *tensor)
{
    const struct phases *phases = &ledger->phases;
    const struct forwards *forwards = &ledger->lifetimes.forwards;
    const struct habits *habits = habits_of(ledger, tensor->account);
    uint64_t live = ledger->accounts.items[tensor->account].now.blocks;
    enum role precedent = role_by_precedent(habits);
    bool is_in_flight = forwards->is_running && tensor->born >= forwards_began(forwards, 0);

    if (tensor->marks & MARK_IN_GRAPH && was_cut_short(phases, tensor))
        return ROLE_ACTIVATIONS;
    if (awaits_pass(ledger, tensor) || tensor->marks & MARK_BACKWARD)
        return precedent == ROLE_TEMPORARIES && live <= MOST_IN_FLIGHT ? precedent
                                                                       : ROLE_ACTIVATIONS;
    if (habits_show_kv_cache(habits))
        return ROLE_KV_CACHE;
    if (is_bystander(ledger, tensor))
        return ROLE_UNKNOWN;
    if (precedent == ROLE_ACTIVATIONS && tensor->born >= phases->passes_began[0])
        return precedent;
    if (habits->is_in_layer && live > (is_in_flight ? MOST_IN_FLIGHT : 1) &&
        precedent != ROLE_TEMPORARIES)
        return piles_up(habits) ? ROLE_UNKNOWN : precedent;
    return role_of_short_lived(ledger, tensor->account);
}

enum role lifetimes_role_so_far(const struct ledger *ledger, const struct block *tensor)
{
    unsigned role = tensor->marks ? role_by_age(ledger, tensor) : ROLE_UNKNOWN;

    if (role != UNDECIDED)
        return role;
    switch (hint_of_tensor(tensor)) {
    case HINT_MODEL_SETUP:
        return ROLE_WEIGHTS;
    case HINT_KV_CACHE:
        return ROLE_KV_CACHE;
    case HINT_OPTIMIZER:
        return role_in_optimizer(ledger, habits_of(ledger, tensor->account));
    default:
        return marks_say_backward(tensor->marks) ? role_in_backward(ledger, tensor)
                                                 : role_of_plain(ledger, tensor);
    }
}

static unsigned fate_of_plain(const struct ledger *ledger, const struct block *tensor)
{
    const struct forwards *forwards = &ledger->lifetimes.forwards;
    bool is_in_layer = hint_of_tensor(tensor) == HINT_FORWARD;

    if (awaits_pass(ledger, tensor))
        return FATE_DROPPED;
    /* The last of a script's own chain of operations stays in its variable after the pass. */
    if (!is_in_layer && tensor->marks & MARK_IN_GRAPH && !is_bystander(ledger, tensor) &&
        role_by_precedent(habits_of(ledger, tensor->account)) == ROLE_ACTIVATIONS)
        return ROLE_ACTIVATIONS;
    /* A later layer has used it up. */
    if (is_in_layer && forwards->is_running && tensor->born < forwards->last_born &&
        (is_brief(ledger, tensor) ||
         (tensor->born >= forwards->lap_began && !habits_of(ledger, tensor->account)->keeps)))
        return ROLE_TEMPORARIES;
    if (is_bystander(ledger, tensor))
        return habits_show_kv_cache(habits_of(ledger, tensor->account)) ? ROLE_KV_CACHE
                                                                        : ROLE_UNKNOWN;
    return is_in_layer && tensor->born < forwards->lap_began &&
                   tensor->born >= forwards_began(forwards, 1) &&
                   forwards->last_concatenated >= forwards->lap_began
               ? FATE_REPLACED
               : FATE_SHORT;
}

static unsigned fate_by_death(const struct ledger *ledger, const struct block *tensor)
{
    const struct phases *phases = &ledger->phases;
    enum hint hint = hint_of_tensor(tensor);

    if (hint == HINT_MODEL_SETUP || (hint == HINT_KV_CACHE && !marks_say_backward(phases->marks)))
        return is_brief(ledger, tensor) ? ROLE_TEMPORARIES : UNDECIDED;
    if (marks_say_backward(phases->marks) && !marks_say_backward(tensor->marks) &&
        hint != HINT_OPTIMIZER)
        return ROLE_ACTIVATIONS;
    if (was_cut_short(phases, tensor))
        return UNDECIDED;
    if (hint == HINT_OPTIMIZER)
        return phases->in_optimizer ? ROLE_TEMPORARIES : UNDECIDED;
    return tensor->marks & MARK_BACKWARD ? ROLE_TEMPORARIES : fate_of_plain(ledger, tensor);
}

void lifetimes_begin(struct ledger *ledger, const struct block *tensor, uint16_t flags)
{
    struct table *sizes = &ledger->lifetimes.weight_sizes;
    uint64_t whole = tensor->size >> SLACK_BITS;

    forwards_note_birth(ledger, tensor, flags);
    if (hint_of_tensor(tensor) == HINT_MODEL_SETUP && sizes->count < MOST_WEIGHT_SIZES)
        (void)table_put(sizes, whole ? whole : tensor->size, whole > 0, 1);
}

uint8_t lifetimes_end(struct ledger *ledger, const struct block *tensor)
{
    unsigned fate;

    if (!tensor->marks)
        return ROLE_UNKNOWN;
    forwards_note_death(ledger, tensor);
    loads_count(&ledger->lifetimes.loads, habits_of(ledger, tensor->account), tensor, -1);
    fate = role_by_age(ledger, tensor);
    if (fate == UNDECIDED)
        fate = fate_by_death(ledger, tensor);
    if (fate == UNDECIDED)
        fate = lifetimes_role_so_far(ledger, tensor);
    else
        vote(ledger, tensor->account, lifetimes_role_of_fate(ledger, fate, tensor->account));
    phases_note_death(ledger, tensor);
    return fate;
}
