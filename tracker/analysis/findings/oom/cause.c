#include "tracker/analysis/findings/oom/cause.h"

#include "tracker/analysis/cures.h"
#include "tracker/analysis/findings/oom/held.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/findings/oom/size.h"
#include "tracker/analysis/layer_loops.h"

enum {
    /* A pile matters from one part in so many of the room. */
    LEAST_PILE_SHARE = 100,
    /* No allocator packs a whole step without losing about one part in so many. */
    WASTED_SHARE = 40,
    /* Steps that keep rising want one part in so many to spare, and a need that is guessed more. */
    RISING_SHARE = 6,
    GUESSED_SHARE = 3,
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
    finding->allocated_by = 0;
    finding->holder = (struct holder_names){0};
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
    /* A step may call its model several times for one loss. */
    if (is_graph && (!scene->progress.passes || scene->survey.step.projected))
        finding->facts[OOM_TRAITS] |= OOM_MAY_YET_TRAIN;
}

/* With no measure of the whole, the cache must dwarf what the work has taken so far. */
static bool would_fit_if_packed(const struct scene *scene, const struct demand *demand)
{
    const struct survey *survey = &scene->survey;
    uint64_t need = demand->likely, share = survey->step.is_rising ? RISING_SHARE : WASTED_SHARE;

    if (demand->is_whole)
        return need + (demand->is_projected ? need / share : 0) <= demand->room;
    if (!survey->is_done || demand->in_setup || need + need / GUESSED_SHARE > demand->room)
        return false;
    if (!demand->in_pass)
        return scene->cached >= 2 * (survey->burst + scene->size);
    return !survey->step.in_graph || survey->step.layers_done || scene->cached >= 2 * demand->batch;
}

static enum oom_remedy cure_for_cache(const struct failure *failure, const struct scene *scene,
                                      const struct demand *demand)
{
    /* Only the framework's own requests make it give back its idle segments. */
    if (!failure->is_frameworks || failure->activity)
        return scene->survey.idle >= (failure->activity ? LEAST_IDLE : demand->deficit) &&
                       scene->survey.idle && (demand->is_whole || failure->activity)
                   ? REMEDY_EMPTY_CACHE
                   : REMEDY_NONE;
    if (!would_fit_if_packed(scene, demand) || scene->pieces.largest == UNKNOWN ||
        scene->cached < demand->shortfall)
        return REMEDY_NONE;
    /* It has given back every idle segment that it may, so those left are in private pools. */
    if (scene->pieces.stranded || scene->survey.idle > scene->cached / 2)
        return REMEDY_UNSTRAND;
    return scene->pieces.is_expandable ? REMEDY_LASTING_FIRST : REMEDY_EXPAND;
}

static void blame_cache(struct finding *finding, const struct scene *scene,
                        const struct demand *demand, enum oom_remedy cure,
                        const struct cache_books *books)
{
    struct estimate graphs = cure == REMEDY_UNSTRAND ? cure_graphs(books) : (struct estimate){0};
    uint64_t saves = graphs.saves < scene->cached ? graphs.saves : scene->cached;

    finding->facts[OOM_TRAITS] |= OOM_CACHE_WOULD_DO;
    finding->facts[OOM_REASON] = scene->pieces.reason;
    if (cure == REMEDY_EMPTY_CACHE)
        blame(finding, OOM_BY_CACHE, scene->survey.idle, cure, scene->survey.idle);
    else if (saves >= demand->deficit && saves >= scene->cached / 4)
        blame(finding, OOM_BY_CACHE, scene->cached,
              graphs.cure == CURE_REORDER ? REMEDY_LARGEST_FIRST : REMEDY_SHARE_POOL, saves);
    else
        blame(finding, OOM_BY_CACHE, scene->cached, cure, 0);
}

/* A neighbour or a limit kept so many bytes from the job. Would those have done? */
static bool was_kept_short(struct finding *finding, const struct scene *scene,
                           const struct demand *demand, uint64_t kept)
{
    uint64_t *facts = finding->facts;

    if (kept < demand->deficit || kept <= facts[OOM_BLAMED])
        return false;
    if (kept >= demand_missing(demand, demand->likely))
        return true;
    if (facts[OOM_CAUSE])
        return false;
    facts[OOM_TRAITS] |= OOM_MAY_NOT_FIT_ALONE;
    if (kept < demand_missing(demand, demand->likely - demand->batch / GUESSED_SHARE))
        return false;
    oom_size_batch(finding, scene, demand);
    return true;
}

static void blame_limit(struct finding *finding, const struct scene *scene,
                        const struct demand *demand)
{
    uint64_t asked =
        scene->refusal.pool_limit ? demand->room + demand->deficit : scene->reserved + scene->size;
    uint64_t allowed = demand->likely > asked ? demand->likely : asked;

    blame(finding, OOM_BY_LIMIT, known_or_zero(demand->card), REMEDY_RAISE_LIMIT, 0);
    finding->facts[OOM_TO_COME] = allowed < demand->card ? allowed : demand->card;
    finding->facts[OOM_TRAITS] |= demand->likely > demand->need ? OOM_IS_GUESSED : 0;
}

static void judge(struct finding *finding, const struct ledger *ledger,
                  const struct told_failure *told, const struct demand *demand)
{
    const struct scene *scene = told->scene;
    enum oom_remedy cure = cure_for_cache(told->failure, scene, demand);
    uint64_t *facts = finding->facts, others = scene->refusal.others;
    bool has_pile;

    if (!layer_loop_made(ledger->catalog, ledger, finding->device, &scene->survey.piles.growth))
        judge_piles(finding, scene, demand);
    has_pile = facts[OOM_CAUSE];
    /* Neither packing nor a higher limit cures a leak. */
    if (cure && !has_pile)
        blame_cache(finding, scene, demand, cure, &ledger->devices[finding->device]->cache);
    if (!has_pile && !demand->is_limited && scene->other_pool.idle > facts[OOM_BLAMED] &&
        scene->other_pool.idle >= (told->failure->activity ? LEAST_IDLE : demand->deficit)) {
        blame(finding, OOM_BY_CACHE, scene->other_pool.idle, REMEDY_EMPTY_CACHE,
              scene->other_pool.idle);
        finding->allocated_by = scene->other_pool.stack;
        facts[OOM_TRAITS] &= ~(uint64_t)OOM_CACHE_WOULD_DO;
    }
    oom_judge_held(finding, ledger, scene, demand);
    if (!demand->is_limited && was_kept_short(finding, scene, demand, others))
        blame(finding, OOM_BY_NEIGHBOUR, others, REMEDY_OTHER_DEVICE, others);
    if (demand->is_limited && !has_pile &&
        was_kept_short(finding, scene, demand, demand->card - demand->room))
        blame_limit(finding, scene, demand);
    if (!facts[OOM_CAUSE] && scene->survey.is_done && told->failure->role)
        oom_judge_size_for(finding, scene, demand, told->failure->role);
    else if (!facts[OOM_CAUSE] && scene->survey.is_done)
        oom_judge_size(finding, scene, demand);
    oom_name_holder(finding, oom_holders(ledger, scene), demand);
}

struct finding oom_judge(const struct report *report, const struct ledger *ledger,
                         const struct told_failure *as_inferred)
{
    const struct failure *failure = as_inferred->failure;
    const struct scene searched = oom_scene_as_searched(ledger, as_inferred->scene),
                       *scene = &searched;
    const struct told_failure *told = &(struct told_failure){
        failure, scene, as_inferred->count, as_inferred->position, as_inferred->is_fatal};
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
    judge(&finding, ledger, told, &demand);
    /* Under a limit that is not known, neither is the room. */
    if (demand.is_limited && !scene->refusal.limit && !scene->refusal.pool_limit &&
        demand.room < demand.card)
        finding.facts[OOM_ROOM] = finding.facts[OOM_SHORTFALL] = 0;
    return finding;
}
