#include "tracker/ledger/training/lifetimes.h"

#include "tracker/ledger/training/phases.h"

enum {
    UNDECIDED = ROLES,
    /* Events. What lives for longer than this while nothing is trained is no temporary. */
    LONGEST_TEMPORARY = 20000
};

static enum hint hint_of(const struct block *tensor)
{
    return tensor->marks & MARK_HINT;
}

/* An exception keeps what its phase had made for longer than the job would have. */
static bool was_cut_short(const struct phases *phases, const struct block *tensor)
{
    return phases->failed_phase_began <= tensor->born && tensor->born < phases->failed;
}

/* The first pass also makes its libraries' workspaces, which stay when gradients are remade. */
static enum role role_of_survivor(const struct phases *phases, const struct block *tensor)
{
    return tensor->born < phases->first_pass_ended && phases->were_remade ? ROLE_TEMPORARIES
                                                                          : ROLE_GRADIENTS;
}

/* Batches and datasets are also made ahead of a pass, so age alone makes no weight. */
static bool is_weight(const struct phases *phases, const struct block *tensor)
{
    if (tensor->born < phases->first_pass_began)
        return hint_of(tensor) == HINT_MODEL_SETUP ||
               (tensor->born < phases->passes_began[1] &&
                table_get(&phases->gradient_sizes, tensor->size, 0) &&
                !table_get(&phases->doubted_sizes, tensor->size, 0));
    return hint_of(tensor) == HINT_MODEL_SETUP && tensor->born < phases->passes_began[0];
}

/* What is settled however the tensor ends. */
static unsigned role_by_age(const struct phases *phases, const struct block *tensor)
{
    enum hint hint = hint_of(tensor);

    if (!tensor->marks)
        return ROLE_UNKNOWN;
    if (hint == HINT_WORKSPACE)
        return ROLE_TEMPORARIES;
    if (hint == HINT_WEIGHTS || hint == HINT_GRADIENTS)
        return hint == HINT_WEIGHTS ? ROLE_WEIGHTS : ROLE_GRADIENTS;
    if (was_cut_short(phases, tensor) || hint == HINT_FORWARD)
        return UNDECIDED;
    if (hint == HINT_OPTIMIZER)
        return tensor->born < phases->optimizer_ended ? ROLE_OPTIMIZER : UNDECIDED;
    if (marks_say_backward(tensor->marks))
        return tensor->born < phases->pass_ended ? role_of_survivor(phases, tensor) : UNDECIDED;
    return is_weight(phases, tensor) ? ROLE_WEIGHTS : UNDECIDED;
}

/* Such as a dataset, a model that is never trained, a cache for inference, or a leak. A pipeline's
 * activations also live through several passes, but not past the end of a step. */
static bool is_bystander(const struct ledger *ledger, const struct block *tensor)
{
    const struct phases *phases = &ledger->phases;

    if (hint_of(tensor) == HINT_FORWARD)
        return tensor->born < phases->passes_began[1] && tensor->born < phases->step_ended;
    if (hint_of(tensor) > HINT_MODEL_SETUP || tensor->marks & MARK_BACKWARD)
        return false;
    return tensor->born < phases->passes_began[1] || hint_of(tensor) == HINT_MODEL_SETUP ||
           (tensor->born > phases->pass_ended && ledger->events - tensor->born > LONGEST_TEMPORARY);
}

/* A live tensor has no death to go by, so it takes the role of most of its site's dead. */
static enum role role_by_precedent(const struct ledger *ledger, const struct block *tensor)
{
    const uint16_t *votes;
    unsigned all = 0;

    if (tensor->account >= ledger->lifetimes.precedents.count)
        return ROLE_UNKNOWN;
    votes = ledger->lifetimes.precedents.items[tensor->account].votes;
    for (enum role role = 0; role < ROLES; role++)
        all += votes[role];
    for (enum role role = 0; role < ROLES; role++) {
        if (votes[role] && 4 * votes[role] >= 3 * all)
            return role;
    }
    return ROLE_UNKNOWN;
}

static void vote(struct lifetimes *lifetimes, uint32_t account, enum role role)
{
    uint16_t *votes;

    if (account >= lifetimes->precedents.count) {
        if (!vector_reserve(&lifetimes->precedents, (size_t)account + 1))
            return;
        lifetimes->precedents.count = (size_t)account + 1;
    }
    votes = lifetimes->precedents.items[account].votes;
    if (++votes[role] < UINT16_MAX)
        return;
    for (enum role other = 0; other < ROLES; other++)
        votes[other] /= 2;
}

enum role lifetimes_role_so_far(const struct ledger *ledger, const struct block *tensor)
{
    const struct phases *phases = &ledger->phases;
    unsigned role = role_by_age(phases, tensor);

    if (role != UNDECIDED)
        return role;
    if (is_bystander(ledger, tensor))
        return ROLE_UNKNOWN;
    role = role_by_precedent(ledger, tensor);
    /* No pass has used it up. */
    return role == ROLE_UNKNOWN && tensor->born < phases->passes_began[0] ? ROLE_TEMPORARIES : role;
}

static unsigned role_by_death(const struct ledger *ledger, const struct block *tensor)
{
    const struct phases *phases = &ledger->phases;

    if (marks_say_backward(phases->marks) && !marks_say_backward(tensor->marks) &&
        hint_of(tensor) != HINT_OPTIMIZER)
        return ROLE_ACTIVATIONS;
    if (tensor->born < phases->failed)
        return UNDECIDED;
    return is_bystander(ledger, tensor) ? ROLE_UNKNOWN : ROLE_TEMPORARIES;
}

enum role lifetimes_end(struct ledger *ledger, const struct block *tensor)
{
    unsigned role;

    if (!tensor->marks)
        return ROLE_UNKNOWN;
    role = role_by_age(&ledger->phases, tensor);
    if (role == UNDECIDED)
        role = role_by_death(ledger, tensor);
    if (role == UNDECIDED)
        role = lifetimes_role_so_far(ledger, tensor);
    else
        vote(&ledger->lifetimes, tensor->account, role);
    phases_note_death(ledger, tensor);
    return role;
}
