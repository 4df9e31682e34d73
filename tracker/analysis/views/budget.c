#include "tracker/analysis/views/budget.h"

#include <string.h>

#include "tracker/analysis/views/builder.h"
#include "tracker/ledger/totals/accounts.h"
#include "tracker/ledger/training/forwards.h"
#include "tracker/ledger/training/high_points.h"
#include "tracker/ledger/training/phases.h"
#include "tracker/ledger/training/roles.h"

enum {
    TENSOR_PARTS = BUDGET_UNKNOWN + 1,
    NEAREST_FRAMES = 6
};

/* An account's tensors at one moment. */
struct tally {
    uint64_t bytes[TENSOR_PARTS];
};

static void count(struct tally *tally, enum role role, uint64_t size)
{
    enum budget_part part = role == ROLE_WEIGHTS       ? BUDGET_WEIGHTS
                            : role == ROLE_KV_CACHE    ? BUDGET_KV_CACHE
                            : role == ROLE_TEMPORARIES ? BUDGET_TEMPORARIES
                            : role == ROLE_ACTIVATIONS ? BUDGET_ACTIVATIONS
                                                       : BUDGET_UNKNOWN;

    tally->bytes[part] += size;
}

static void add_site(struct budget_row *row, const struct ledger *ledger,
                     const struct account *account, uint64_t bytes)
{
    row->bytes += bytes;
    heavy_sites_offer(
        &row->sites,
        (struct heavy_site){account->key.stack, ledger->owners.items[account->owner].name, bytes});
}

static void keep_higher(struct budget_row *highest, const struct budget_row *row)
{
    if (row->bytes > highest->bytes)
        *highest = *row;
}

/* `tallies` has those that have gone since the position, and is left empty. */
static void weigh_moment(struct budget_view *view, const struct ledger *ledger, uint8_t id,
                         uint64_t position, struct tally *tallies)
{
    struct budget_row rows[TENSOR_PARTS] = {{0}};

    vector_each (block, &ledger->blocks) {
        if (block_is_tensor(block) && block->device == id && block->born < position &&
            !tensor_is_captured(ledger, block))
            count(&tallies[block->account], roles_of_live(ledger, block), block->size);
    }
    for (size_t i = 1; i < ledger->accounts.count; i++) {
        for (enum budget_part part = 0; part <= BUDGET_UNKNOWN; part++)
            add_site(&rows[part], ledger, &ledger->accounts.items[i], tallies[i].bytes[part]);
        tallies[i] = (struct tally){0};
    }
    for (enum budget_part part = 0; part <= BUDGET_UNKNOWN; part++)
        keep_higher(&view->rows[part], &rows[part]);
}

static bool weigh_tensors(struct budget_view *view, const struct ledger *ledger,
                          const struct device *device, uint8_t id, bool has_graphs)
{
    size_t bytes = ledger->accounts.count * sizeof(struct tally);
    struct tally *tallies = memory_get(bytes);

    if (!tallies)
        return false;
    for (enum need need = 0; need < NEEDS; need++) {
        vector_each (tensor, &device->budget.highs[need].gone)
            count(&tallies[tensor->account], roles_of_gone(ledger, tensor->fate, tensor->account),
                  tensor->size);
        weigh_moment(view, ledger, id, device->budget.highs[need].position, tallies);
    }
    /* A peak may have a graph's tensors in it, or weights twice over while they are converted. */
    if (!has_graphs && device->peak_position > ledger->lifetimes.forwards.first_began) {
        vector_each (tensor, &device->gone_since_peak)
            count(&tallies[tensor->account], roles_of_gone(ledger, tensor->role, tensor->account),
                  tensor->size);
        weigh_moment(view, ledger, id, device->peak_position, tallies);
    }
    weigh_moment(view, ledger, id, UINT64_MAX, tallies);
    memory_put(tallies, bytes);
    return true;
}

/* A server may map its cache's pages itself, so that it can grow. They are then no tensor. */
static bool maps_kv_cache(const struct catalog *catalog, const struct account *account)
{
    const struct stack *stack;

    if (!catalog || account->key.kind != KIND_VMM)
        return false;
    stack = catalog_stack(catalog, account->key.stack);
    for (uint32_t i = 0, seen = 0; i < stack->count && seen < NEAREST_FRAMES; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);
        const char *file = frame.binary ? NULL : catalog_name(catalog, frame.file);

        if (file && strstr(file, "kv_cache.py"))
            return true;
        seen += file != NULL;
    }
    return false;
}

static void weigh_blocks(struct budget_view *view, const struct ledger *ledger, uint8_t id,
                         enum moment moment)
{
    struct budget_row graphs = {0}, libraries = {0}, kv_cache = {0};

    for (size_t i = 1; i < ledger->accounts.count; i++) {
        const struct account *account = &ledger->accounts.items[i];
        struct holding held;

        if (account->key.device != id)
            continue;
        held = account_holding(ledger, account, moment);
        if (account->key.kind == KIND_GRAPH)
            add_site(&graphs, ledger, account, held.bytes[RESERVED]);
        else if (account->key.class == ACCOUNT_BLOCKS)
            add_site(maps_kv_cache(ledger->catalog, account) ? &kv_cache : &libraries, ledger,
                     account, held.bytes[ALLOCATED]);
    }
    keep_higher(&view->rows[BUDGET_GRAPHS], &graphs);
    keep_higher(&view->rows[BUDGET_LIBRARIES], &libraries);
    keep_higher(&view->rows[BUDGET_KV_CACHE], &kv_cache);
}

static void weigh_graph_pools(struct budget_view *view, const struct ledger *ledger,
                              const struct device *device, bool is_now)
{
    struct budget_row graphs = {0};

    vector_each (pool, &device->cache.pools.all) {
        uint64_t bytes = !pool->is_graph ? 0 : is_now ? pool->reserved : pool->then.reserved;
        uint32_t owner = ledger->catalog ? catalog_stack(ledger->catalog, pool->stack)->owner : 0;

        graphs.bytes += bytes;
        heavy_sites_offer(&graphs.sites, (struct heavy_site){pool->stack, owner, bytes});
    }
    keep_higher(&view->rows[BUDGET_GRAPHS], &graphs);
}

/* The graphs may all have been destroyed by the end, and the context too. */
static void weigh_overhead(struct budget_view *view, const struct device *device)
{
    const struct usage *usage = &device->usage;
    uint64_t graphs_now = 0, graphs_most = 0;

    vector_each (spender, &device->overhead.spenders) {
        uint64_t now = expense_bytes(&spender->expense), top = expense_bytes(&spender->climb.top);

        if (spender->expense.cause != CAUSE_GRAPH)
            continue;
        graphs_now += now;
        graphs_most += top > now ? top : now;
    }
    view->rows[BUDGET_GRAPHS].bytes += graphs_most;
    for (enum moment moment = 0; moment <= NOW; moment++) {
        uint64_t graphs = moment == NOW ? graphs_now : graphs_most, own;

        if (usage->overhead[moment] == UNKNOWN)
            continue;
        own = usage->overhead[moment] > graphs ? usage->overhead[moment] - graphs : 0;
        keep_higher(&view->rows[BUDGET_CONTEXT], &(struct budget_row){.bytes = own});
        view->knows_context = true;
    }
}

/* A job that fails while it records a graph may only not have reached its first backward pass. */
static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    const struct phases *phases = &ledger->phases;
    struct budget_view *view = &row->budget;
    bool complete;

    if (phases_show_training(phases) || !device->budget.last_born ||
        forwards_began(&ledger->lifetimes.forwards, 0) < phases->began)
        return true;
    weigh_blocks(view, ledger, id, AT_RESERVED_PEAK);
    weigh_blocks(view, ledger, id, NOW);
    weigh_graph_pools(view, ledger, device, false);
    weigh_graph_pools(view, ledger, device, true);
    complete = weigh_tensors(view, ledger, device, id, view->rows[BUDGET_GRAPHS].bytes);
    weigh_overhead(view, device);
    if (!view->rows[BUDGET_WEIGHTS].bytes ||
        (phases->failed && view->rows[BUDGET_ACTIVATIONS].bytes))
        *view = (struct budget_view){0};
    return complete;
}

const struct view_builder budget_builder = {.copy = copy};

bool device_has_budget(const struct report_device *device)
{
    return device->budget.rows[BUDGET_WEIGHTS].bytes;
}

uint64_t budget_total(const struct report_device *device)
{
    uint64_t total = 0;

    for (enum budget_part part = 0; part < BUDGET_PARTS; part++)
        total += device->budget.rows[part].bytes;
    return total;
}

uint64_t budget_room(const struct report_device *device)
{
    uint64_t taken = budget_total(device) + device->usage.others;

    return !device->capacity ? UNKNOWN : taken < device->capacity ? device->capacity - taken : 0;
}

uint64_t budget_shortfall(const struct report_device *device)
{
    uint64_t taken = budget_total(device) + device->usage.others;

    return !device->capacity ? UNKNOWN : taken > device->capacity ? taken - device->capacity : 0;
}
