#include "tracker/ledger/totals/graphs.h"

enum {
    SMALLEST_GRAPH = 3, /* tensors */
    SEVERAL_CALLS = 4,
    LEAST_SAVED_SHARE = 6, /* a graph keeps at least one in so many of the tensors made */
    /* One forward pass makes up to five tensors for each weight, so this many is surely a loop. */
    SURE_LAPS = 8
};

static void set_move(struct tensor_set *set, uint64_t size, uint64_t born, uint64_t sign)
{
    set->bytes += sign * size;
    set->count += sign;
    set->births += sign * born;
}

/* A loop that makes nothing outside its model shows only by its length. */
static uint64_t rounds_of(const struct ledger *ledger, const struct graph_period *period)
{
    uint64_t laps =
        (period->top.last_work - period->first_work) / growth_model_size(&ledger->growth);

    return period->calls < 2 && laps >= SURE_LAPS ? laps : period->calls;
}

/* A graph goes all at once, and leaves little that is older. A layer's own variables also go
 * together, but they are the newest of many. */
static bool graph_has_fallen(const struct graph_period *period)
{
    const struct tensor_set *gone = &period->falling, *left = &period->live;

    return gone->count >= SMALLEST_GRAPH && 2 * gone->count >= left->count &&
           (left->count <= 1 + gone->count / 4 ||
            left->births / left->count > gone->births / gone->count);
}

static void keep_larger(struct graph_top *kept, struct graph_top other)
{
    if (other.bytes > kept->bytes)
        *kept = other;
}

/* True if the last run of frees was a whole graph's. What has outlived two of those is held by
 * something else, and stops counting. */
static bool end_fall(struct graph_period *period, uint64_t position)
{
    bool was_graph = graph_has_fallen(period);

    period->falling = (struct tensor_set){0};
    if (!was_graph)
        return false;
    if (!period->has_failed) {
        keep_larger(&period->unused, period->top);
        period->freed++;
    }
    period->has_failed = false;
    period->top.bytes = period->largest = 0;
    period->began = larger_of(period->began, period->last_freed);
    period->last_freed = position;
    period->calls_at_freed = period->calls;
    period->live = period->young;
    period->young = (struct tensor_set){0};
    return true;
}

/* Some jobs train on a graph of many calls, such as an episode. And a script may call the layers
 * one by one, which only a new input or an earlier pass tells from calls of a whole model. */
static bool is_unusually_long(const struct graph_books *books, uint64_t rounds)
{
    bool calls_are_sure = books->most_rounds_used || books->period.calls_with_input;

    return rounds >= (calls_are_sure ? SEVERAL_CALLS : SURE_LAPS) &&
           rounds > 2 * books->most_rounds_used;
}

/* One graph that is dropped amid training, as by a GAN, is too little to go by. */
static struct graph_top unused_in(const struct ledger *ledger, const struct graph_books *books,
                                  const struct graph_period *period, bool one_is_enough)
{
    struct graph_top unused = period->unused;

    unused.freed = period->freed;
    unused.rest = period->rest;
    unused.rounds = period->freed > 1 ? rounds_of(ledger, period) : unused.rounds;
    return one_is_enough || period->freed > 1 || is_unusually_long(books, unused.rounds)
               ? unused
               : (struct graph_top){0};
}

static void end_period(struct ledger *ledger, struct graph_books *books, bool by_backward)
{
    const struct graph_period *period = &books->period;

    keep_larger(&books->unused, unused_in(ledger, books, period, false));
    if (by_backward && !period->freed)
        books->most_rounds_used = larger_of(books->most_rounds_used, rounds_of(ledger, period));
    books->period = (struct graph_period){.began = ledger->events};
    books->periods++;
}

/* The model has been called again if one of its sites recurs after the script has made a tensor,
 * and there has been time to get through its weights. */
static void count_call(struct graph_period *period, const struct growth *growth, uint64_t work,
                       uint64_t last_in_graph)
{
    uint64_t script = growth->progress.in_script + 1;
    bool has_input = period->fresh_work > period->call_work;

    if (last_in_graph == script || last_in_graph < period->call_script ||
        work - period->call_work < growth_model_size(growth) / (has_input ? 4 : 2))
        return;
    /* The first calls of a recurrent cell free as much as they leave, like whole graphs. */
    if (++period->calls - period->calls_at_freed == SEVERAL_CALLS &&
        period->freed < SEVERAL_CALLS) {
        period->freed = 0;
        period->unused = (struct graph_top){0};
    }
    period->calls_with_input += has_input;
    period->call_work = work;
    period->call_script = script;
    period->output = period->result;
    period->input_site = has_input ? period->fresh_site : 0;
}

/* A graph also holds its input. These are the inputs of the calls before the last. */
static uint64_t inputs_held(const struct ledger *ledger, const struct graph_period *period)
{
    const struct holding *inputs = &ledger->accounts.items[period->input_site].now;
    uint64_t calls = period->freed ? 2 : period->calls;

    return period->input_site && inputs->blocks >= calls
               ? inputs->bytes[ALLOCATED] / inputs->blocks * (calls - 1)
               : 0;
}

static uint64_t rest_of(const struct ledger *ledger, uint8_t device, uint64_t held)
{
    uint64_t allocated = ledger->devices[device]->gauges[ALLOCATED].current;

    return allocated > held ? allocated - held : 0;
}

static void add_to_graph(struct ledger *ledger, struct graph_books *books, struct account *account,
                         uint64_t size)
{
    struct graph_period *period = &books->period;
    struct growth *growth = &ledger->growth;
    uint64_t work = growth->devices[account->key.device].work, bytes;
    bool is_in_layer = (ledger->phases.marks & MARK_HINT) == HINT_FORWARD;
    bool recurs = account->marks.in_graph && account->marks.graph_period == books->periods;

    if (!recurs && period->freed > 1)
        end_period(ledger, books, false);
    if (!growth->before_first_run)
        growth->before_first_run = work;
    if (!period->calls) {
        period->calls = 1;
        period->first_work = period->call_work = work;
    } else if (recurs && is_in_layer) {
        count_call(period, growth, work, account->marks.in_graph);
    }
    account->marks.in_graph = growth->progress.in_script + 1;
    account->marks.graph_period = books->periods;
    set_move(&period->live, size, ledger->events, 1);
    set_move(&period->young, size, ledger->events, 1);
    period->widest = larger_of(period->widest, size + period->last_size);
    period->last_size = size;
    period->made++;
    period->made_by_trained += account->marks.is_trained;
    /* A call's result is the model's last tensor, or the loss that the script reduces it to. */
    if (is_in_layer || period->was_in_layer || size < period->result)
        period->result = size;
    period->was_in_layer = is_in_layer;
    if (size >= period->largest) {
        period->largest = size;
        period->stack = account->key.stack;
    }
    period->top.last_work = work;
    bytes = period->live.bytes + inputs_held(ledger, period);
    period->rest = larger_of(period->rest, rest_of(ledger, account->key.device, bytes));
    if (bytes <= period->top.bytes)
        return;
    /* With no graph there would still be one operation's input and output, and the results. */
    period->top = (struct graph_top){
        .bytes = bytes,
        .tensors = period->live.count,
        .needed = period->widest + period->output * (period->freed ? 1 : period->calls - 1),
        .rest = period->rest,
        .first_work = period->first_work,
        .last_work = work,
        .rounds = rounds_of(ledger, period),
        .freed = period->freed,
        .stack = period->stack};
}

void graphs_note_birth(struct ledger *ledger, struct account *account, uint64_t size)
{
    uint8_t marks = ledger->phases.marks, device = account->key.device;
    struct graph_books *books = &ledger->graphs[device];
    struct graph_period *period = &books->period;

    if (period->falling.count && end_fall(period, ledger->events))
        ledger->growth.progress.graphs_freed++;
    if (marks & MARK_IN_GRAPH) {
        add_to_graph(ledger, books, account, size);
        return;
    }
    if (period->calls && marks & MARK_BACKWARD) {
        end_period(ledger, books, true);
    } else if ((marks & MARK_HINT) == HINT_NONE) {
        period->fresh_work = ledger->growth.devices[device].work;
        period->fresh_site = (uint32_t)(account - ledger->accounts.items);
    }
    books->peak_without =
        larger_of(books->peak_without,
                  rest_of(ledger, device, period->live.bytes + inputs_held(ledger, period)));
}

void graphs_note_death(struct ledger *ledger, const struct block *tensor)
{
    struct graph_books *books = &ledger->graphs[tensor->device];
    struct graph_period *period = &books->period;

    if (ledger->phases.marks & MARK_BACKWARD)
        ledger->accounts.items[tensor->account].marks.is_trained = true;
    if (tensor->born < period->began || !period->live.count)
        return;
    if (ledger->phases.marks & MARK_BACKWARD) {
        end_period(ledger, books, true);
        return;
    }
    set_move(&period->live, tensor->size, tensor->born, UINT64_MAX);
    set_move(&period->falling, tensor->size, tensor->born, 1);
    if (tensor->born >= period->last_freed)
        set_move(&period->young, tensor->size, tensor->born, UINT64_MAX);
}

struct graph_top graphs_piling_up(const struct ledger *ledger, uint8_t device)
{
    const struct graph_books *books = &ledger->graphs[device];
    const struct graph_period *period = &books->period;
    struct graph_top top = period->top;
    bool is_loop = period->calls_with_input && period->calls > books->most_rounds_used * 5 / 4;

    /* These lines are the training's own. Only a long run of calls, where one used to do, shows
     * that they also serve for validation. */
    if (period->made_by_trained * LEAST_SAVED_SHARE >= period->made && !period->freed &&
        (books->most_rounds_used > 1 || top.rounds < 2 * SURE_LAPS))
        return (struct graph_top){0};
    if (!top.bytes || !(is_loop || period->freed > 1 || is_unusually_long(books, top.rounds)))
        return (struct graph_top){0};
    top.bytes = period->live.bytes + inputs_held(ledger, period);
    top.tensors = period->live.count;
    return top;
}

/* The error frees the graph that it cut short, which says nothing of that graph's purpose. */
void graphs_note_failure(struct ledger *ledger, uint8_t device)
{
    struct graph_books *books = &ledger->graphs[device];

    keep_larger(&books->unused, graphs_piling_up(ledger, device));
    books->period.has_failed = books->period.live.count;
}

struct graph_top graphs_largest_unused(const struct ledger *ledger, uint8_t device,
                                       bool job_has_ended_well)
{
    const struct graph_books *books = &ledger->graphs[device];
    struct graph_period period = books->period;
    struct graph_top largest = books->unused;

    end_fall(&period, ledger->events);
    if (!period.has_failed && period.live.count >= SMALLEST_GRAPH)
        keep_larger(&period.unused, period.top);
    keep_larger(&largest, unused_in(ledger, books, &period,
                                    job_has_ended_well && rounds_of(ledger, &period) <= 2));
    return largest;
}
