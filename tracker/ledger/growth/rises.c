#include "tracker/ledger/growth/rises.h"

#include "tracker/base/sort.h"

/* Rounds are counted from a site's second block, or its third. */
enum {
    LEAST_ROUNDS_AT_FAILURE = 4,
    LEAST_BUSY_ROUNDS_AT_FAILURE = 2,
    SEVERAL_STEPS = 4, /* each may have many rounds, as when gradients accumulate */
    /* A loop has moved on after this many of its rounds' worth, and a few allocations to sum up. */
    ROUNDS_TO_STOP = 4,
    WORK_TO_SUM_UP = 16,
    BIASES = 5, /* at least one in so many of a model's weights is tiny */
    MORE_THAN_LAYERS = 64
};
#define TIME_TO_EXIT UINT64_C(100000000)

struct question {
    const struct ledger *ledger;
    const struct account *account;
    uint64_t now, ran_out;
};

static bool is_busy(const struct stretch *stretch)
{
    return stretch->kind == BUSY_ROUND;
}

static bool is_stepwise(const struct stretch *stretch)
{
    uint64_t steps = stretch->latest.point.step - stretch->first.point.step;

    return steps >= SEVERAL_STEPS || 2 * steps >= stretch->rounds;
}

static bool is_one_block(const struct stretch *stretch)
{
    return 2 * (stretch->latest.blocks - stretch->first.blocks) < stretch->rounds - 1 ||
           stretch->latest.blocks < stretch->first.blocks;
}

static bool has_enough_rounds(const struct question *asked, const struct stretch *stretch)
{
    bool is_tensors = asked->account->key.class != ACCOUNT_BLOCKS;
    bool was_pressed = asked->ran_out && asked->ran_out >= stretch->top.point.time &&
                       (stretch->is_open || asked->ran_out <= stretch->ended.time);

    if (is_busy(stretch))
        return stretch->rounds >= (was_pressed ? LEAST_BUSY_ROUNDS_AT_FAILURE : LEAST_ROUNDS);
    /* With no model at work, a loop that copies and converts may be loading one. */
    if ((is_tensors && !is_one_block(stretch) && stretch->tiny_highs * BIASES >= stretch->highs) ||
        (stretch->kind == IDLE_ROUND && 4 * stretch->rounds < stretch->highs))
        return false;
    return stretch->rounds >=
           (was_pressed && !stretch->is_in_layer ? LEAST_ROUNDS_AT_FAILURE : LEAST_ROUNDS);
}

static bool is_far_after(uint64_t moment, uint64_t top, uint64_t rising, uint64_t rounds,
                         uint64_t slack)
{
    return moment > top &&
           moment - top > ROUNDS_TO_STOP * ((rising + rounds - 2) / (rounds - 1)) + slack;
}

/* Whether the job had gone on to other work by a point. */
static bool has_worked_on(const struct question *asked, const struct stretch *stretch,
                          struct point end)
{
    const struct point *first = &stretch->first.point, *latest = &stretch->latest.point;
    const struct point *top = &stretch->top.point;
    uint64_t rising = latest->time - first->time, rounds = stretch->rounds;
    const struct device_pace *pace = &asked->ledger->growth.devices[asked->account->key.device];
    /* Such a program can work without allocating, so time counts too. */
    bool has_only_blocks = asked->account->key.class == ACCOUNT_BLOCKS && !is_busy(stretch) &&
                           !asked->ledger->devices[asked->account->key.device]->has_tensors;
    bool is_elsewhere = has_only_blocks && pace->new_site > top->work;

    if (is_stepwise(stretch))
        return is_far_after(end.step, top->step, latest->step - first->step, rounds, 0);
    if (is_far_after(end.step, top->step, latest->step - first->step, rounds, 1) ||
        is_far_after(end.work, top->work, latest->work - first->work, rounds,
                     is_elsewhere ? 0 : WORK_TO_SUM_UP))
        return true;
    return has_only_blocks && ((pace->refused_site > top->work &&
                                (stretch->kind == IDLE_ROUND || rounds < MORE_THAN_LAYERS)) ||
                               is_far_after(stretch->is_open ? end.time : stretch->ended.time,
                                            top->time, rising, rounds, TIME_TO_EXIT + rising / 4));
}

/* It may have been freed since: at the job's end, or after an epoch that it grew all through. */
static bool has_stopped(const struct question *asked, const struct stretch *stretch)
{
    const struct ledger *ledger = asked->ledger;
    struct point now = {asked->now, ledger->steps,
                        ledger->growth.devices[asked->account->key.device].work};
    bool may_be_epoch = !stretch->is_open && (is_stepwise(stretch) || is_one_block(stretch));

    return has_worked_on(asked, stretch, may_be_epoch ? stretch->ended : now);
}

/* Such tensors are either used by a backward pass, or an unused graph. */
static bool is_a_graphs(const struct stretch *stretch)
{
    return 2 * stretch->highs_in_graph > stretch->highs &&
           2 * stretch->graph_rounds < stretch->rounds;
}

static bool is_growth(const struct question *asked, const struct stretch *stretch)
{
    return stretch->rounds > 1 && !is_a_graphs(stretch) && has_enough_rounds(asked, stretch) &&
           /* A variable that holds the latest of ever longer inputs. */
           !(is_one_block(stretch) && 2 * stretch->larger_rounds >= stretch->rounds) &&
           !has_stopped(asked, stretch);
}

/* Outside PyTorch nothing marks a pass. But it makes as many tensors as the last one did, also when
 * a larger batch fails. */
static bool is_a_pass_again(const struct question *asked, const struct growth_watch *watch)
{
    const struct stretch *current = &watch->current;

    return asked->account->key.class == ACCOUNT_INNER_TENSORS &&
           !asked->ledger->devices[asked->account->key.device]->has_tensors && !is_busy(current) &&
           watch->earlier_blocks && !is_one_block(current) &&
           current->top.blocks <= watch->earlier_blocks + watch->earlier_blocks / 4;
}

/* A job that has filled a site as high before, and emptied it, does so by habit. Copying one block
 * into a larger one is a waste every time. */
static const struct stretch *growing_stretch(const struct question *asked,
                                             const struct growth_watch *watch)
{
    const struct stretch *current = &watch->current, *past = &watch->past;
    bool is_habit = !asked->ran_out && !is_stepwise(current) && !is_one_block(current) &&
                    past->ended.work && past->ended.work < current->top.point.work &&
                    current->latest.bytes / 3 < past->latest.bytes / 2;

    if (is_a_pass_again(asked, watch))
        return NULL;
    if (!is_habit && is_growth(asked, current))
        return current;
    return is_growth(asked, past) ? past : NULL;
}

/* What was kept before the last round, and that round's like share; never the temporaries. */
static uint64_t kept_of(uint64_t first, uint64_t latest, uint64_t top,
                        const struct stretch *stretch)
{
    uint64_t kept = latest + (latest > first ? latest - first : 0) / (stretch->rounds - 1);

    return stretch->has_temporaries && kept < top ? kept : top;
}

static struct pile pile_of(const struct account *account, const struct stretch *stretch)
{
    const struct trough *first = &stretch->first, *latest = &stretch->latest, *top = &stretch->top;

    return (struct pile){.bytes = kept_of(first->bytes, latest->bytes, top->bytes, stretch),
                         .blocks = kept_of(first->blocks, latest->blocks, top->blocks, stretch),
                         .stack = account->key.stack,
                         .is_tensors = account->key.class != ACCOUNT_BLOCKS,
                         .is_one_block = is_one_block(stretch),
                         .is_computed = account->marks.is_computed,
                         .is_stepwise = is_stepwise(stretch)};
}

static void measure_rate(struct rise *rise)
{
    const struct stretch *stretch = rise->stretch;
    const struct step_trough *second = &stretch->second_step, *latest = &stretch->latest_step;
    uint64_t each;

    rise->gain = stretch->latest.bytes - stretch->first.bytes;
    rise->span = stretch->rounds - 1;
    if (is_stepwise(stretch) && latest->step > second->step) {
        rise->gain = latest->bytes - second->bytes;
        rise->span = latest->step - second->step;
    }
    /* With those before it was noticed. */
    each = rise->gain / rise->span;
    rise->pile.rounds = each ? (rise->pile.bytes + each / 2) / each : rise->span;
}

static int by_kept_bytes(const void *first, const void *second)
{
    const struct rise *a = first, *b = second;

    return a->pile.bytes != b->pile.bytes ? ORDER(b->pile.bytes, a->pile.bytes)
                                          : ORDER(a->account, b->account);
}

/* A sequence's keys and values get longer together, in a layer, or for one request after another.
 */
static bool may_be_past_tokens(const struct ledger *ledger, const struct rise *rise)
{
    const struct stretch *stretch = rise->stretch;
    uint64_t work = ledger->growth.devices[ledger->accounts.items[rise->account].key.device].work;
    uint64_t length = stretch->top.point.work - stretch->first.point.work;

    return rise->pile.is_one_block && !(rise->pile.is_stepwise && ledger->phases.passes) &&
           (stretch->is_in_layer || rise->has_risen_before ||
            (!stretch->is_open && work - stretch->ended.work > length / 2));
}

struct rises rises_find(const struct ledger *ledger, uint8_t device, uint64_t now, uint64_t ran_out)
{
    struct rises rises = {0};
    uint64_t past_tokens = 0;
    size_t kept = 0;

    vector_each (watch, &ledger->growth.watches) {
        struct question asked = {ledger, &ledger->accounts.items[watch->account], now, ran_out};
        struct rise rise = {.account = watch->account, .peak_before = watch->peak_before};

        if (asked.account->key.device != device || !(rise.stretch = growing_stretch(&asked, watch)))
            continue;
        rise.pile = pile_of(asked.account, rise.stretch);
        rise.has_risen_before =
            watch->past.ended.work && watch->past.ended.work < rise.stretch->top.point.work;
        measure_rate(&rise);
        past_tokens += may_be_past_tokens(ledger, &rise) ? rise.pile.blocks : 0;
        rises.is_incomplete |= !vector_push(&rises.rows, rise);
    }
    vector_each (rise, &rises.rows) {
        if (past_tokens < 2 || !may_be_past_tokens(ledger, rise))
            rises.rows.items[kept++] = *rise;
    }
    rises.rows.count = kept;
    vector_sort(&rises.rows, by_kept_bytes);
    return rises;
}
