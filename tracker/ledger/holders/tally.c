#include "tracker/ledger/holders/tally.h"

#include "tracker/base/sort.h"
#include "tracker/events/marks.h"
#include "tracker/ledger/training/roles.h"

enum {
    LEAST_IN_CHECKPOINT = 5 /* tensors: a dataset may be a dictionary of a few */
};

struct sum {
    struct holder holder;
    struct role_sums roles;
    uint64_t loaded, heaviest;
};

/* Bytes by holder and account. */
struct pairs {
    VECTOR(uint64_t) bytes;
    struct table numbers;
};

/* Returns the pair's bytes so far, or 0 if there is no memory. */
static uint64_t add_to_pair(struct pairs *pairs, uint32_t number, const struct block *block)
{
    uint32_t pair = table_get(&pairs->numbers, number, block->account);

    if (!pair && vector_push(&pairs->bytes, 0))
        (void)table_put(&pairs->numbers, number, block->account,
                        pair = (uint32_t)pairs->bytes.count);
    return pair ? pairs->bytes.items[pair - 1] += block->size : 0;
}

static void pairs_free(struct pairs *pairs)
{
    vector_free(&pairs->bytes);
    table_free(&pairs->numbers);
}

static struct holder_names names_of(const struct ledger *ledger, uint32_t number, uint8_t device)
{
    return number ? ledger->searches.found.items[number - 1].names
                  : (struct holder_names){.via = VIA_NATIVE,
                                          .shape = ledger->searches.native_shapes[device]};
}

static struct stretch *rise_of(const struct ledger *ledger, const struct block *block)
{
    uint32_t watch = ledger->accounts.items[block->account].marks.watch;
    struct stretch *stretch = watch ? &ledger->growth.watches.items[watch - 1].current : NULL;

    return stretch && stretch->is_open && stretch->rounds > 1 ? stretch : NULL;
}

static void add_block(struct sum *sum, const struct ledger *ledger, const struct block *block,
                      uint64_t of_account, uint64_t step_began)
{
    const struct account *account = &ledger->accounts.items[block->account];
    enum role role = roles_of_live(ledger, block);

    sum->holder.bytes += block->size;
    sum->holder.tensors++;
    sum->holder.newest = larger_of(sum->holder.newest, block->born);
    sum->roles.bytes[role] += block->size;
    if (!role_outlasts_steps(role) && (block->marks & MARK_HINT) != HINT_WORKSPACE) {
        sum->holder.remains += block->born < step_began ? block->size : 0;
        sum->loaded += habits_of(ledger, block->account)->is_loaded ? block->size : 0;
    }
    sum->holder.growing += rise_of(ledger, block) ? block->size : 0;
    if (of_account > sum->heaviest) {
        sum->heaviest = of_account;
        sum->holder.stack = account->key.stack;
        sum->holder.owner = ledger->owners.items[account->owner].name;
    }
}

static struct holder holder_of(const struct ledger *ledger, const struct sum *sum, uint32_t number,
                               uint8_t device)
{
    struct holder holder = sum->holder;

    holder.names = names_of(ledger, number, device);
    for (enum role role = 0; role < ROLES; role++)
        holder.role = sum->roles.bytes[role] > sum->roles.bytes[holder.role] ? role : holder.role;
    /* A model's gradients may be rounded up further than its weights. */
    if (holder.role == ROLE_GRADIENTS &&
        2 * sum->roles.bytes[ROLE_WEIGHTS] > sum->roles.bytes[holder.role])
        holder.role = ROLE_WEIGHTS;
    holder.is_checkpoint = number && ledger->searches.found.items[number - 1].is_idle_record &&
                           holder.tensors >= LEAST_IN_CHECKPOINT && sum->loaded > holder.bytes / 2;
    holder.is_kept = holder_has_own_path(&holder.names) &&
                     (holder.names.via > VIA_GRAPH || holder.role == ROLE_UNKNOWN ||
                      2 * larger_of(holder.growing, holder.remains) > holder.bytes);
    return holder;
}

static int largest_first(const void *first, const void *second)
{
    const struct holder *a = first, *b = second;

    return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : ORDER(b->names.path, a->names.path);
}

void holders_sort(struct holders *holders)
{
    vector_sort(&holders->rows, largest_first);
}

void holders_tally(struct holders *holders, struct ledger *ledger, struct extent extent)
{
    size_t count = ledger->searches.found.count + 1;
    VECTOR(struct sum) sums = {0};
    struct pairs pairs = {0};

    if (!vector_reserve(&sums, count))
        return;
    vector_each (block, &ledger->blocks) {
        uint32_t number;

        if (!extent_has(extent, block))
            continue;
        number = holder_number_of(ledger, block);
        add_block(&sums.items[number], ledger, block, add_to_pair(&pairs, number, block),
                  extent.step_began);
    }
    for (uint32_t number = 0; number < count; number++) {
        if (sums.items[number].holder.bytes)
            ledger->out_of_memory |= !vector_push(
                &holders->rows, holder_of(ledger, &sums.items[number], number, extent.device));
    }
    holders_sort(holders);
    vector_free(&sums);
    pairs_free(&pairs);
}

void holders_name_growth(struct ledger *ledger, uint8_t device)
{
    VECTOR(bool) was_met = {0}; /* by account */
    struct pairs pairs = {0};

    if (!vector_reserve(&was_met, ledger->accounts.count))
        return;
    vector_each (block, &ledger->blocks) {
        struct stretch *rise;
        uint64_t bytes;

        if (!extent_has((struct extent){device, ledger->searches.began, 0}, block) ||
            !(rise = rise_of(ledger, block)))
            continue;
        if (!was_met.items[block->account])
            rise->searched = rise->of_holder = 0;
        was_met.items[block->account] = true;
        rise->searched += block->size;
        bytes = add_to_pair(&pairs, holder_number_of(ledger, block), block);
        if (bytes > rise->of_holder) {
            rise->of_holder = bytes;
            rise->holder = names_of(ledger, holder_number_of(ledger, block), device);
        }
    }
    vector_free(&was_met);
    pairs_free(&pairs);
}
