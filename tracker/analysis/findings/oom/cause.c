#include "tracker/analysis/findings/oom/cause.h"

#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/findings/oom/size.h"

enum {
    /* A pile matters from one part in so many of the room. */
    LEAST_PILE_SHARE = 100,
    /* No allocator packs a whole step without losing about one part in so many. */
    WASTED_SHARE = 40,
    /* A cache is in the way of a call whose need is unknown from this many bytes. */
    LEAST_IDLE = 64 << 20
};

static void blame(struct finding *finding, enum oom_cause cause, uint64_t bytes,
                  enum oom_remedy remedy, uint64_t saves)
{
    finding->facts[OOM_CAUSE] = cause;
    finding->facts[OOM_BLAMED] = bytes;
    finding->facts[OOM_REMEDY] = remedy;
    finding->facts[OOM_SAVES] = saves;
}

/* What keeping none of it would free. One block is copied into the next, which is the request. */
static uint64_t bytes_of(const struct pile *pile, const struct scene *scene)
{
    return pile->bytes + (pile->is_one_block && scene->size >= pile->bytes ? scene->size : 0);
}

static bool is_enough(const struct pile *pile, const struct scene *scene,
                      const struct demand *demand)
{
    return pile->bytes && pile->bytes >= demand->room / LEAST_PILE_SHARE &&
           bytes_of(pile, scene) >= demand->deficit;
}

static void judge_piles(struct finding *finding, const struct scene *scene,
                        const struct demand *demand)
{
    const struct piles *piles = &scene->survey.piles;
    bool is_graph = is_enough(&piles->unused_graph, scene, demand) &&
                    piles->unused_graph.bytes >= piles->growth.bytes / 2;
    const struct pile *pile = is_graph ? &piles->unused_graph : &piles->growth;

    if (!is_enough(pile, scene, demand))
        return;
    blame(finding, is_graph ? OOM_BY_UNUSED_GRAPH : OOM_BY_GROWTH, pile->bytes,
          is_graph ? REMEDY_NO_GRAPH : REMEDY_KEEP_LESS, bytes_of(pile, scene));
    finding->allocated_by = pile->stack;
    finding->facts[OOM_BLOCKS] = pile->blocks;
    finding->facts[OOM_ROUNDS] = pile->rounds;
    finding->facts[OOM_TRAITS] |= (pile->is_tensors ? OOM_OF_TENSORS : 0) |
                                  (pile->is_one_block ? OOM_OF_ONE_BLOCK : 0) |
                                  (pile->is_stepwise ? OOM_STEPWISE : 0);
}

static enum oom_remedy cure_for_cache(const struct failure *failure, const struct scene *scene,
                                      const struct demand *demand)
{
    uint64_t waste = demand->is_projected ? demand->need / WASTED_SHARE : 0;

    /* Only the framework's own requests make it give back its idle segments. */
    if (!failure->is_frameworks || failure->activity)
        return scene->survey.idle >= (failure->activity ? LEAST_IDLE : demand->deficit) &&
                       scene->survey.idle && (demand->is_whole || failure->activity)
                   ? REMEDY_EMPTY_CACHE
                   : REMEDY_NONE;
    if (!demand->is_whole || demand->need + waste > demand->room ||
        scene->pieces.largest == UNKNOWN || scene->cached < demand->shortfall)
        return REMEDY_NONE;
    /* It has given back every idle segment that it may, so those left are in private pools. */
    if (scene->pieces.stranded || scene->survey.idle > scene->cached / 2)
        return REMEDY_UNSTRAND;
    return scene->pieces.is_expandable ? REMEDY_LASTING_FIRST : REMEDY_EXPAND;
}

static void judge(struct finding *finding, const struct told_failure *told,
                  const struct demand *demand)
{
    const struct scene *scene = told->scene;
    enum oom_remedy cure = cure_for_cache(told->failure, scene, demand);
    uint64_t *facts = finding->facts, others = scene->refusal.others;
    uint64_t cached = cure == REMEDY_EMPTY_CACHE ? scene->survey.idle : scene->cached;
    bool has_pile;

    judge_piles(finding, scene, demand);
    has_pile = facts[OOM_CAUSE];
    /* Neither packing nor a higher limit cures a leak. */
    if (cure && !has_pile)
        facts[OOM_TRAITS] |= OOM_CACHE_WOULD_DO;
    if (cure && !has_pile) {
        blame(finding, OOM_BY_CACHE, cached, cure, cure == REMEDY_EMPTY_CACHE ? cached : 0);
        facts[OOM_REASON] = scene->pieces.reason;
    }
    if (!demand->is_limited && others >= demand->deficit && others > facts[OOM_BLAMED])
        blame(finding, OOM_BY_NEIGHBOUR, others, REMEDY_OTHER_DEVICE, others);
    if (demand->is_limited && !has_pile && demand->card - demand->room >= demand->deficit &&
        demand->card - demand->room > facts[OOM_BLAMED])
        blame(finding, OOM_BY_LIMIT, demand->card == UNKNOWN ? 0 : demand->card, REMEDY_RAISE_LIMIT,
              0);
    if (facts[OOM_CAUSE] == OOM_BY_NEIGHBOUR)
        finding->allocated_by = 0;
    if (!facts[OOM_CAUSE] && scene->survey.is_done)
        oom_judge_size(finding, scene, demand);
}

struct finding oom_judge(const struct report *report, const struct ledger *ledger,
                         const struct told_failure *told)
{
    const struct failure *failure = told->failure;
    const struct scene *scene = told->scene;
    struct demand demand = demand_of(report, ledger, told);
    struct finding finding = {
        .kind = FINDING_OOM,
        .device = failure->device,
        .bytes = scene->size,
        .stack = failure->stack,
        .name = failure->function,
        .facts = {[OOM_REQUEST] = scene->size,
                  [OOM_RESERVED] = scene->reserved,
                  [OOM_CACHED] = scene->cached,
                  [OOM_LARGEST_PIECE] = scene->pieces.largest,
                  [OOM_LIMIT] = scene->refusal.limit,
                  [OOM_OTHERS] = scene->refusal.others,
                  [OOM_COUNT] = told->count,
                  [OOM_TRAITS] = scene->survey.step.projected ? OOM_IN_STEP : 0,
                  [OOM_ACTIVITY] = failure->activity,
                  [OOM_IS_PINNED] = failure->device == DEVICE_PINNED,
                  [OOM_MAY_BE_LARGER] = failure->may_be_larger,
                  [OOM_OUTCOME] = told->is_fatal ? OUTCOME_FATAL : OUTCOME_SURVIVED,
                  [OOM_POSITION] = told->position},
    };

    if (failure->device == DEVICE_PINNED || !demand.is_explained || scene->size >> 62)
        return finding;
    finding.facts[OOM_ROOM] = demand.room;
    finding.facts[OOM_SHORTFALL] = demand.shortfall;
    finding.facts[OOM_NEED] = demand.is_projected ? demand.need : demand.least;
    finding.facts[OOM_TRAITS] |=
        (demand.is_projected ? OOM_IS_PROJECTED : 0) | (demand.is_whole ? 0 : OOM_IS_MIDWAY);
    judge(&finding, told, &demand);
    /* Under a limit that is not known, neither is the room. */
    if (demand.is_limited && !scene->refusal.limit && demand.room < demand.card)
        finding.facts[OOM_ROOM] = finding.facts[OOM_SHORTFALL] = 0;
    return finding;
}
