/* The search comes a moment after the failure, when the operation that failed has let go of its own
 * tensors. Those keep the roles that they had, and count as native. */
#include "tracker/ledger/holders/at_failure.h"

#include "tracker/base/sort.h"
#include "tracker/ledger/holders/tally.h"
#include "tracker/ledger/oom/scenes.h"
#include "tracker/ledger/training/role_sites.h"
#include "tracker/ledger/training/roles.h"

/* By stack, and within one the roles that are most likely to be still there first. */
static int by_stack(const void *first, const void *second)
{
    const struct role_site *a = first, *b = second;

    return a->stack != b->stack ? ORDER(a->stack, b->stack)
                                : ORDER(a->role == ROLE_TEMPORARIES, b->role == ROLE_TEMPORARIES);
}

/* Of a device where no role was known. */
static bool list_accounts(struct live_snapshot *snapshot, const struct ledger *ledger)
{
    bool complete = true;

    vector_each (row, &snapshot->accounts) {
        const struct account *account = &ledger->accounts.items[row->account];

        if (account->key.class >= ACCOUNT_TENSORS)
            complete &= vector_push(
                &snapshot->roles.rows,
                (struct role_site){row->holding.bytes[ALLOCATED], account->key.stack,
                                   ledger->owners.items[account->owner].name, ROLE_UNKNOWN, 0});
    }
    return complete;
}

/* Leaves of `then` what `now` does not account for. */
static void subtract(struct role_sites *then, struct role_sites *now)
{
    size_t at = 0, kept = 0;

    vector_sort(&then->rows, by_stack);
    vector_sort(&now->rows, by_stack);
    vector_each (site, &now->rows) {
        for (uint64_t left = site->bytes;
             left && at < then->rows.count && then->rows.items[at].stack <= site->stack;) {
            struct role_site *old = &then->rows.items[at];
            uint64_t taken = old->stack < site->stack ? 0 : left < old->bytes ? left : old->bytes;

            left -= taken;
            old->bytes -= taken;
            at += !taken || !old->bytes;
        }
    }
    vector_each (site, &then->rows) {
        if (site->bytes)
            then->rows.items[kept++] = *site;
    }
    then->rows.count = kept;
}

static uint64_t count_gone(const struct live_snapshot *snapshot, const struct ledger *ledger)
{
    uint64_t then = 0, now = 0;

    vector_each (row, &snapshot->accounts) {
        if (ledger->accounts.items[row->account].key.class >= ACCOUNT_TENSORS)
            then += row->holding.blocks;
    }
    vector_each (holder, &snapshot->holders.rows)
        now += holder->tensors;
    return then > now ? then - now : 0;
}

/* The snapshot's roles are now those of the tensors that have gone. */
static bool add_to_native(struct live_snapshot *snapshot, const struct ledger *ledger)
{
    struct holders *holders = &snapshot->holders;
    const struct role_sites *gone = &snapshot->roles;
    struct holder *native = NULL;
    uint64_t heaviest;

    vector_each (holder, &holders->rows)
        native = holder->names.via == VIA_NATIVE ? holder : native;
    if (!gone->rows.count)
        return true;
    if (!native && !vector_push(&holders->rows, (struct holder){.names.via = VIA_NATIVE}))
        return false;
    native = native ? native : &holders->rows.items[holders->rows.count - 1];
    native->tensors += count_gone(snapshot, ledger);
    heaviest = native->bytes;
    vector_each (site, &gone->rows) {
        native->bytes += site->bytes;
        holders->gone += site->bytes;
        if (site->bytes > heaviest) {
            heaviest = site->bytes;
            native->stack = site->stack;
            native->owner = site->owner;
            native->role = site->role;
        }
    }
    holders_sort(holders);
    return true;
}

static uint32_t path_of(const struct ledger *ledger, const struct block *block)
{
    uint32_t number = holder_number_of(ledger, block);

    return number ? ledger->searches.found.items[number - 1].names.path : 0;
}

static void add_to_scene(struct ledger *ledger, const struct holders *search,
                         const struct scene *scene, uint8_t device, bool replaces)
{
    struct live_snapshot *snapshot = (struct live_snapshot *)scene_snapshot(ledger, scene);
    struct role_sites now = {0};
    bool complete;

    if (!snapshot || (snapshot->holders.reason && !replaces))
        return;
    vector_free(&snapshot->holders.rows);
    snapshot->holders = *search;
    holders_tally(&snapshot->holders, ledger,
                  (struct extent){device, scene->position, scene->survey.step.began});
    complete = (snapshot->roles.rows.count || list_accounts(snapshot, ledger)) &&
               role_sites_by_holder(&now, ledger, device, scene->position, path_of);
    if (complete) {
        subtract(&snapshot->roles, &now);
        complete = add_to_native(snapshot, ledger);
        vector_each (site, &now.rows)
            complete &= vector_push(&snapshot->roles.rows, *site);
    }
    ledger->out_of_memory |= !complete;
    vector_free(&now.rows);
}

void holders_add_to_scenes(struct ledger *ledger, const struct holders *search,
                           const struct failure *latest)
{
    vector_each (failure, &ledger->oom.failures) {
        if (failure->first.progress.work == latest->last.progress.work)
            add_to_scene(ledger, search, &failure->first, failure->device, false);
        if (failure->last.progress.work == latest->last.progress.work)
            add_to_scene(ledger, search, &failure->last, failure->device, failure == latest);
    }
}
