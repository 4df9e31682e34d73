#include "tracker/analysis/shares.h"

#include "tracker/base/sort.h"

enum {
    DEEPEST_PATH = 64
};

static enum measure measure_of(enum grouping grouping)
{
    return grouping <= BY_SITE ? RESERVED : ALLOCATED;
}

enum moment grouping_peak(enum grouping grouping)
{
    return measure_of(grouping) == RESERVED ? AT_RESERVED_PEAK : AT_ALLOCATED_PEAK;
}

static bool takes_part(const struct report_account *account, enum grouping grouping)
{
    if (grouping == BY_TENSOR_SITE)
        return account->key.class == ACCOUNT_TENSORS || account->key.class == ACCOUNT_INNER_TENSORS;
    return measure_of(grouping) == ALLOCATED || account->key.class != ACCOUNT_INNER_TENSORS;
}

static struct share row_for(const struct report_account *account, enum grouping grouping)
{
    switch (grouping) {
    case BY_KIND:
        return (struct share){.id = account->key.kind};
    case BY_OWNER:
        return (struct share){.id = account->owner};
    case BY_SCOPE:
        return (struct share){.id = account->key.scope};
    default:
        return (struct share){.id = account->key.stack, .owner = account->owner};
    }
}

static void add(struct share *row, const struct report_account *account, enum measure measure,
                enum moment moment)
{
    const struct holding *now = &account->at[NOW], *then = &account->at[moment];

    row->current += now->bytes[measure];
    row->at_moment += then->bytes[measure];
    row->blocks += now->bytes[measure] ? now->blocks : 0;
    row->blocks_at_moment += then->bytes[measure] ? then->blocks : 0;
    row->allocations += account->allocations;
    row->turnover += account->turnover;
}

static int largest_first(const void *first, const void *second)
{
    const struct share *a = first, *b = second;

    if (a->at_moment != b->at_moment)
        return ORDER(b->at_moment, a->at_moment);
    if (a->current != b->current)
        return ORDER(b->current, a->current);
    if (a->turnover != b->turnover)
        return ORDER(b->turnover, a->turnover);
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->owner, b->owner);
}

struct shares shares_unsorted(const struct report_device *device, enum grouping grouping,
                              enum moment moment)
{
    struct shares shares = {0};
    struct table numbers = {0};

    vector_each (account, &device->accounts) {
        struct share row = row_for(account, grouping);
        uint32_t number = table_get(&numbers, row.id, row.owner);

        if (!takes_part(account, grouping))
            continue;
        if (!number) {
            number = (uint32_t)shares.rows.count + 1;
            if (!vector_push(&shares.rows, row) ||
                !table_put(&numbers, row.id, row.owner, number)) {
                shares.failed = true;
                break;
            }
        }
        add(&shares.rows.items[number - 1], account, measure_of(grouping), moment);
    }
    table_free(&numbers);
    return shares;
}

struct shares shares_of(const struct report_device *device, enum grouping grouping,
                        enum moment moment)
{
    struct shares shares = shares_unsorted(device, grouping, moment);

    vector_sort(&shares.rows, largest_first);
    return shares;
}

static uint64_t weight_of(const struct share *row)
{
    return row->at_moment > row->current ? row->at_moment : row->current;
}

/* A site that grew after the peak counts as much as one that was large then. */
static int heaviest_first(const void *first, const void *second)
{
    uint64_t a = weight_of(first), b = weight_of(second);

    return a != b ? ORDER(b, a) : largest_first(first, second);
}

struct shares shares_largest(const struct report_device *device, enum grouping grouping,
                             size_t most, size_t most_empty)
{
    struct shares shares = shares_unsorted(device, grouping, grouping_peak(grouping));
    struct share rest = {0};
    size_t kept = 0, empty = 0;

    vector_sort_first(&shares.rows, most, heaviest_first);
    vector_each (row, &shares.rows) {
        if (kept < most && (weight_of(row) || (row->allocations && empty++ < most_empty))) {
            shares.rows.items[kept++] = *row;
            continue;
        }
        if (!weight_of(row))
            continue;
        rest.owner = !rest.merged++ || rest.owner == row->owner ? row->owner : 0;
        rest.current += row->current;
        rest.at_moment += row->at_moment;
        rest.blocks += row->blocks;
        rest.blocks_at_moment += row->blocks_at_moment;
        rest.allocations += row->allocations;
        rest.turnover += row->turnover;
    }
    shares.rows.count = kept;
    vector_sort(&shares.rows, largest_first);
    shares.failed |= rest.merged && !vector_push(&shares.rows, rest);
    return shares;
}

uint64_t shares_total(const struct shares *shares)
{
    uint64_t sum = 0;

    vector_each (row, &shares->rows)
        sum += row->at_moment;
    return sum;
}

const char *owner_name(const struct catalog *catalog, uint32_t owner)
{
    const char *name = catalog_name(catalog, owner);

    return owner == OWNER_POOL_CACHE ? "(pool cache)" : name ? name : "(unknown)";
}

void scope_write_path(struct buffer *out, const struct catalog *catalog, uint32_t scope)
{
    uint32_t names[DEEPEST_PATH];
    size_t depth = 0;

    for (; scope && depth < DEEPEST_PATH; scope = catalog_scope(catalog, scope).parent)
        names[depth++] = catalog_scope(catalog, scope).name;
    if (!depth)
        buffer_add_text(out, "(no scope)");
    while (depth--) {
        const char *name = catalog_name(catalog, names[depth]);

        buffer_format(out, "%s%s", name ? name : "?", depth ? "/" : "");
    }
}
