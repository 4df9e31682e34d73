#include "tracker/analysis/findings/oom/held.h"

#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/holder_words.h"
#include "tracker/ledger/oom/scenes.h"

enum {
    LEAST_HELD_SHARE = 50 /* one part in so many of the room */
};

const struct holders *oom_holders(const struct ledger *ledger, const struct scene *scene)
{
    static const struct holders none;
    const struct live_snapshot *snapshot = scene_snapshot(ledger, scene);

    return snapshot ? &snapshot->holders : &none;
}

struct scene oom_scene_as_searched(const struct ledger *ledger, const struct scene *scene)
{
    const struct holders *holders = oom_holders(ledger, scene);
    struct scene searched = *scene;
    struct remains *remains = &searched.survey.remains;
    uint64_t remaining = 0, of_earlier_step = 0;

    if (!holders->reason)
        return searched;
    searched.survey.roles = (struct role_sums){{0}};
    vector_each (site, &scene_snapshot(ledger, scene)->roles.rows)
        searched.survey.roles.bytes[site->role] += site->bytes;
    vector_each (holder, &holders->rows) {
        remaining += holder->remains;
        of_earlier_step += holder->names.via == VIA_EXCEPTION ? holder->bytes - holder->remains : 0;
    }
    /* A step that fails at its first request looks like the one before, asking again. */
    if (of_earlier_step > searched.survey.step.bytes / 2)
        searched.survey.step = (struct open_step){.layers = scene->survey.step.layers};
    remains->bytes = remaining < remains->bytes ? remaining : remains->bytes;
    remains->largest = remaining < remains->largest ? remaining : remains->largest;
    return searched;
}

/* A file that is being loaded is not done with, and with no model it is the model. */
static bool is_finished_with(const struct ledger *ledger, const struct holder *holder,
                             const struct scene *scene, const struct demand *demand)
{
    return holder->names.via == VIA_EXCEPTION || holder->names.via == VIA_CYCLE ||
           holder_is_cell_output(ledger->catalog, &holder->names) ||
           (holder->is_checkpoint && !demand->in_setup && scene->survey.roles.bytes[ROLE_WEIGHTS]);
}

static bool had_exception(const struct ledger *ledger, const struct scene *scene)
{
    vector_each (holder, &oom_holders(ledger, scene)->rows) {
        if (holder->names.via == VIA_EXCEPTION)
            return true;
    }
    return false;
}

/* That request failed, beside what the exception now has, before there was any to keep. */
static bool repeats_attempt(const struct ledger *ledger, const struct scene *scene,
                            const struct holder *exception)
{
    vector_each (failure, &ledger->oom.failures) {
        if (failure->first.position < scene->position && failure->first.size == scene->size &&
            failure->last_position > exception->newest && !had_exception(ledger, &failure->first))
            return true;
    }
    return false;
}

static void blame_holder(struct finding *finding, const struct holder *holder)
{
    finding->holder = holder->names;
    finding->allocated_by = holder->stack;
    finding->facts[OOM_BLOCKS] = holder->tensors;
    finding->facts[OOM_REASON] = holder->bytes;
}

void oom_judge_held(struct finding *finding, const struct ledger *ledger, const struct scene *scene,
                    const struct demand *demand)
{
    const struct holders *holders = oom_holders(ledger, scene);
    const struct holder *first = NULL;
    uint64_t *facts = finding->facts, bytes = 0, enough = demand_missing(demand, demand->likely);

    /* One holder that is enough makes a plainer fix than several. */
    vector_each (holder, &holders->rows) {
        if (is_finished_with(ledger, holder, scene, demand) &&
            (bytes < enough || holder->bytes >= bytes / 4)) {
            first = first ? first : holder;
            bytes += holder->bytes;
        }
    }
    if (!first || bytes < enough || bytes < demand->room / LEAST_HELD_SHARE ||
        bytes < facts[OOM_BLAMED] / 4 * 3)
        return;
    if (first->names.via == VIA_EXCEPTION && !demand->is_projected &&
        repeats_attempt(ledger, scene, first))
        return;
    blame_holder(finding, first);
    facts[OOM_CAUSE] = OOM_BY_HELD;
    facts[OOM_BLAMED] = facts[OOM_SAVES] = bytes;
    facts[OOM_REMEDY] = first->names.via == VIA_CYCLE ? REMEDY_BREAK_CYCLE : REMEDY_LET_GO;
    facts[OOM_TRAITS] &= ~(uint64_t)(OOM_OF_ONE_BLOCK | OOM_MAY_YET_TRAIN | OOM_CACHE_WOULD_DO);
}

static uint64_t part_in_cause(const struct finding *finding, const struct holder *holder)
{
    switch (oom_cause_of(finding)) {
    case OOM_BY_GROWTH:
        return holder->growing;
    case OOM_BY_UNUSED_GRAPH:
        return holder->names.via == VIA_GRAPH ? holder->bytes : 0;
    default:
        return finding->facts[OOM_REMEDY] == REMEDY_LET_GO ? holder->remains : 0;
    }
}

/* One with most of the tensors is worth its name, unless their role says it all. */
static void name_largest(struct finding *finding, const struct holders *holders)
{
    const struct holder *first = holders->rows.items;
    uint64_t all = 0, models = 0;

    vector_each (holder, &holders->rows) {
        all += holder->bytes;
        models += holder->names.path && holder->role == ROLE_WEIGHTS;
    }
    if (all && holder_has_own_path(&first->names) && first->bytes > all / 2 &&
        (first->is_kept ||
         (first->role == ROLE_WEIGHTS ? models > 1 : first->role == ROLE_TEMPORARIES)))
        blame_holder(finding, first);
}

void oom_name_holder(struct finding *finding, const struct holders *holders,
                     const struct demand *demand)
{
    const struct holder *best = NULL;

    if (oom_cause_of(finding) == OOM_BY_SIZE && finding->facts[OOM_REMEDY] != REMEDY_LET_GO) {
        name_largest(finding, holders);
        return;
    }
    vector_each (holder, &holders->rows) {
        if (holder_has_own_path(&holder->names) &&
            (!best || part_in_cause(finding, holder) > part_in_cause(finding, best)))
            best = holder;
    }
    if (finding->holder.via || !best ||
        part_in_cause(finding, best) <= finding->facts[OOM_BLAMED] / 3)
        return;
    if (oom_cause_of(finding) != OOM_BY_SIZE) {
        finding->holder = best->names;
        finding->facts[OOM_REASON] = part_in_cause(finding, best);
        return;
    }
    blame_holder(finding, best);
    if (best->remains >= demand_missing(demand, demand->likely))
        finding->facts[OOM_BLAMED] = finding->facts[OOM_SAVES] = best->bytes;
}
