#include "tracker/ledger/oom/survey.h"

#include "tracker/events/marks.h"
#include "tracker/ledger/growth/piles.h"
#include "tracker/ledger/oom/retries.h"
#include "tracker/ledger/training/roles.h"

enum {
    RECENT_EVENTS = 256,
    MOST_INPUTS = 4,
    /* So many records among the last steps are a trend. */
    LEAST_RECORDS = 4,
    /* Less than one part in so many is left out of a guess. */
    LEAST_SHARE = 16
};

/* Of an account's live blocks. */
struct tally {
    uint64_t remains, optimizer;
    uint64_t forward, forward_blocks;
    bool is_unlike_gradients, is_in_burst;
};

struct search {
    const struct ledger *ledger;
    const struct failure *failure;
    struct survey found;
    struct tally *tallies; /* by account */
    struct table counts;   /* by size and role */
    const struct block *newest;
    const struct block *inputs[MOST_INPUTS]; /* the newest first, or NULL */
    uint64_t began;                          /* the position at which the step did */
    uint64_t of_failure;                     /* bytes of the remains */
    uint64_t lasting;                        /* bytes that were there at the measured top too */
    uint64_t unchanged;                      /* of the next */
    uint64_t matched, as_measured; /* the step's blocks: their bytes, and what they were then */
};

static bool is_in_use(const struct block *block, uint8_t device)
{
    return block->state & BLOCK_LIVE && block->device == device &&
           !(block->state &
             (BLOCK_MAPPING | BLOCK_HOLD | BLOCK_SEGMENT | BLOCK_NEVER_MAPPED | BLOCK_PAUSED));
}

static bool is_of_forward(const struct block *block)
{
    return (block->marks & MARK_HINT) == HINT_FORWARD || block->marks & MARK_IN_GRAPH;
}

static enum role role_of(const struct ledger *ledger, const struct block *block)
{
    return block->marks ? roles_of_live(ledger, block) : ROLE_UNKNOWN;
}

static void note_input(struct search *search, const struct block *block)
{
    for (size_t i = 0; block && i < MOST_INPUTS; i++) {
        const struct block *other = search->inputs[i];

        if (!other || block->born > other->born) {
            search->inputs[i] = block;
            block = other;
        }
    }
}

/* The last few that the script itself made in this step. One of many from its line is none, nor is
 * an earlier one that dwarfs what the pass makes. */
static void choose_inputs(struct search *search, uint64_t largest_forward)
{
    bool goes_on = true;

    for (size_t i = 0; i < MOST_INPUTS; i++) {
        const struct block *block = search->inputs[i];

        goes_on = goes_on && block && block->born >= search->began &&
                  search->ledger->accounts.items[block->account].now.blocks <= MOST_INPUTS &&
                  (!i || block->size <= 2 * largest_forward);
        if (!goes_on)
            search->inputs[i] = NULL;
    }
}

static bool is_input(const struct search *search, const struct block *block)
{
    for (size_t i = 0; i < MOST_INPUTS; i++) {
        if (search->inputs[i] == block)
            return true;
    }
    return false;
}

/* The first of two passes over the blocks. */
static void look_over(struct search *search)
{
    const struct ledger *ledger = search->ledger;
    const struct oom_books *oom = &ledger->oom;
    uint64_t first_forward = UNKNOWN, largest_forward = search->failure->tries.size;

    vector_each (block, &ledger->blocks) {
        enum role role;

        if (!is_in_use(block, search->failure->device))
            continue;
        role = role_of(ledger, block);
        if (role == ROLE_WEIGHTS || role == ROLE_GRADIENTS)
            (void)table_put(&search->counts, block->size, role,
                            table_get(&search->counts, block->size, role) + 1);
        else if (is_of_forward(block) && block->born < first_forward)
            first_forward = block->born;
        if (is_of_forward(block) && block->size > largest_forward)
            largest_forward = block->size;
        if (!role_outlasts_steps(role) && !is_of_forward(block) &&
            !(block->marks & (MARK_HINT | MARK_BACKWARD)))
            note_input(search, block);
        if (!search->newest || block->born > search->newest->born)
            search->newest = block;
    }
    search->began = oom->step_sizes.ended > oom->gave_up ? oom->step_sizes.ended : oom->gave_up;
    /* A job that asks again at once is still in the same step. */
    if (!search->newest || search->newest->born < oom->gave_up)
        search->began = oom->step_sizes.ended;
    choose_inputs(search, largest_forward);
    if (!search->began && first_forward != UNKNOWN)
        search->began = first_forward;
}

static bool has_size_of_request(const struct search *search, const struct block *block)
{
    uint64_t size = search->failure->tries.size;

    return block->size >= size - size / 8 && block->size <= size + size / 8;
}

static bool is_like_request(const struct search *search, const struct block *block)
{
    const struct ledger *ledger = search->ledger;
    uint32_t stack = ledger->accounts.items[block->account].key.stack;

    return ledger->events - block->born <= RECENT_EVENTS &&
           (has_size_of_request(search, block) ||
            (stack && ledger->catalog && catalog_stack(ledger->catalog, stack)->count &&
             retries_is_same_line(ledger, search->failure, stack)));
}

/* 0 unless its account makes and frees blocks in every step. */
static uint64_t measured_size(const struct ledger *ledger, const struct block *block)
{
    const struct step_sizes *sizes = &ledger->oom.step_sizes;
    const struct account *account = &ledger->accounts.items[block->account];

    return block->account < sizes->accounts.count && account->allocations > account->now.blocks
               ? sizes->accounts.items[block->account].mean
               : 0;
}

/* One line may make blocks of several sizes and keep only some, so its mean in this step is better
 * than the block's own size, where it is known. */
static uint64_t present_size(const struct ledger *ledger, const struct block *block)
{
    const struct step_sizes *sizes = &ledger->oom.step_sizes;
    const struct step_size *then = &sizes->accounts.items[block->account];
    const struct account *account = &ledger->accounts.items[block->account];
    uint64_t made = account->allocations - then->allocations;

    return made && sizes->measured == sizes->ended && ledger->oom.gave_up <= sizes->ended
               ? (account->turnover - then->turnover) / made
               : block->size;
}

static void weigh(struct search *search, const struct block *block)
{
    const struct ledger *ledger = search->ledger;
    struct tally *tally = &search->tallies[block->account];
    enum role role = role_of(ledger, block);
    uint64_t measured = block->marks & MARK_BACKWARD ? 0 : measured_size(ledger, block);
    const struct step_top *top = &ledger->devices[block->device]->measured_top;

    search->found.in_burst = search->found.in_burst || is_like_request(search, block);
    tally->is_in_burst |= block == search->newest || has_size_of_request(search, block);
    if (block->born < top->position || (top->has_gradients && role == ROLE_GRADIENTS))
        search->lasting += block->size;
    if (role == ROLE_GRADIENTS && block->born >= ledger->phases.began && !top->has_gradients)
        search->found.step.new_gradients += block->size;
    if ((block->marks & MARK_HINT) == HINT_OPTIMIZER) {
        tally->optimizer += block->size;
        tally->is_unlike_gradients |= !table_get(&search->counts, block->size, ROLE_GRADIENTS);
    } else if (role_outlasts_steps(role) || (block->marks & MARK_HINT) == HINT_WORKSPACE) {
        return;
    } else if (!measured && is_input(search, block)) {
        search->found.step.inputs += block->size;
    } else if (block->born < search->began) {
        tally->remains += block->size;
        if (block->born < ledger->oom.gave_up && is_of_forward(block) &&
            block->born >= ledger->oom.step_sizes.ended)
            search->of_failure += block->size;
    } else if (measured || is_of_forward(block) || block->marks & MARK_BACKWARD) {
        search->found.step.bytes += block->size;
        search->found.step.in_graph |= (block->marks & MARK_IN_GRAPH) != 0;
        search->matched += measured ? present_size(ledger, block) : 0;
        search->as_measured += measured;
        search->unchanged += block->size == measured ? measured : 0;
        tally->forward += block->size;
        tally->forward_blocks++;
    }
}

/* The step rises as the measured ones did, by as much more as its blocks are larger. */
static void project(struct search *search)
{
    const struct step_top *top = &search->ledger->devices[search->failure->device]->measured_top;
    uint64_t rise = bytes_less((top->earlier + top->allocated) / (top->count + 1), search->lasting);
    struct open_step *step = &search->found.step;

    if (!rise || !search->as_measured || search->matched < step->bytes / 3 ||
        search->matched < search->failure->tries.size / LEAST_SHARE)
        return;
    step->constant = top->gradients;
    step->projected = step->constant + in_proportion(rise, search->matched, search->as_measured);
    if (search->unchanged < search->matched / 4 * 3)
        step->constant += in_proportion(rise, search->unchanged, search->as_measured);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/* Each layer has the same weights, and leaves the same tensors from the same lines. Weights that
 * come once or twice are at the model's ends. */
static void count_layers(struct search *search)
{
    struct open_step *step = &search->found.step;
    uint64_t weights = search->found.roles.bytes[ROLE_WEIGHTS];

    for (size_t i = 0; i < search->counts.capacity; i++) {
        const struct table_slot *slot = &search->counts.slots[i];

        if (slot->value > 2 && slot->tag == ROLE_WEIGHTS &&
            slot->key * slot->value >= weights / LEAST_SHARE)
            step->layers = common_divisor(step->layers, slot->value);
    }
    /* A layer may have two large weights of one size, which its small ones give away. */
    for (size_t i = 0; i < search->counts.capacity; i++) {
        const struct table_slot *slot = &search->counts.slots[i];

        if (slot->value > 2 && slot->tag == ROLE_WEIGHTS &&
            2 * (uint64_t)slot->value == step->layers) {
            step->layers = slot->value;
            break;
        }
    }
    for (size_t id = 0; id < search->ledger->accounts.count; id++) {
        const struct tally *tally = &search->tallies[id];

        if (tally->forward_blocks > 1 && tally->forward >= step->bytes / LEAST_SHARE / 2 &&
            (!step->layers_done || tally->forward_blocks < step->layers_done))
            step->layers_done = tally->forward_blocks;
    }
}

static void sum_accounts(struct search *search)
{
    struct survey *found = &search->found;
    uint64_t gradients = found->roles.bytes[ROLE_GRADIENTS];

    for (size_t id = 0; id < search->ledger->accounts.count; id++) {
        const struct account *account = &search->ledger->accounts.items[id];
        const struct tally *tally = &search->tallies[id];

        found->burst += tally->is_in_burst ? account->now.bytes[ALLOCATED] : 0;
        found->remains.bytes += tally->remains;
        if (tally->remains > found->remains.largest) {
            found->remains.largest = tally->remains;
            found->remains.stack = account->key.stack;
        }
        /* A line of the optimizer that keeps a tensor for each gradient will end with as much. */
        if (found->step.in_optimizer && tally->optimizer && tally->optimizer < gradients &&
            !tally->is_unlike_gradients && account->allocations == account->now.blocks)
            found->step.optimizer_to_come += gradients - tally->optimizer;
    }
    found->remains.are_of_failure = search->of_failure > found->remains.bytes / 2;
}

struct survey survey_take(const struct ledger *ledger, const struct failure *failure)
{
    size_t bytes = (ledger->accounts.count + 1) * sizeof(struct tally);
    struct search search = {.ledger = ledger, .failure = failure, .tallies = memory_get(bytes)};
    struct survey *found = &search.found;

    if (!search.tallies)
        return *found;
    found->roles = roles_sum_live(ledger, failure->device, UINT64_MAX);
    found->piles = piles_at_failure(ledger, failure->device);
    found->recomputes = ledger->phases.recomputes;
    look_over(&search);
    vector_each (block, &ledger->blocks) {
        if (is_in_use(block, failure->device))
            weigh(&search, block);
    }
    if (search.newest && search.newest->born >= search.began) {
        found->step.in_backward = ledger->phases.in_pass;
        found->step.in_optimizer = ledger->phases.in_optimizer;
        found->step.in_forward = !ledger->phases.in_pass && is_of_forward(search.newest);
    }
    found->step.is_rising =
        __builtin_popcount(ledger->devices[failure->device]->step_records.recent) >= LEAST_RECORDS;
    project(&search);
    count_layers(&search);
    sum_accounts(&search);
    found->step.began = search.began;
    found->is_done = true;
    table_free(&search.counts);
    memory_put(search.tallies, bytes);
    return *found;
}
