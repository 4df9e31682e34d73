#include "tracker/analysis/findings/oom/size.h"

#include "tracker/analysis/findings/oom/oom.h"

enum {
    /* A batch is to fill this many hundredths of its room: an allocator wastes some. A guess gets
     * fewer. */
    FILLED = 88,
    FILLED_BY_GUESS = 75,
    /* Remains, or a role, matter from one part in so many of what is in use. */
    LARGE_SHARE = 5
};

static void choose(struct finding *finding, enum oom_remedy remedy, uint64_t saves)
{
    finding->facts[OOM_REMEDY] = remedy;
    finding->facts[OOM_SAVES] = saves;
}

static void name_largest_role(struct finding *finding, const struct scene *scene)
{
    const uint64_t *roles = scene->survey.roles.bytes;
    enum role largest = ROLE_UNKNOWN;
    uint64_t unknown = scene->allocated;

    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++) {
        unknown = bytes_less(unknown, roles[role]);
        largest = !largest || roles[role] > roles[largest] ? role : largest;
    }
    if (roles[largest] > unknown) {
        finding->facts[OOM_ROLE] = largest;
        finding->facts[OOM_BLAMED] = roles[largest];
    }
}

/* A job that has yet to train will need room for gradients and an optimizer's two moments, where
 * those can fit at all: if not, it may be training few of its weights. */
static uint64_t room_for_batch(const struct scene *scene, const struct demand *demand)
{
    const struct survey *survey = &scene->survey;
    uint64_t room = bytes_less(demand->room, demand->fixed + survey->step.constant),
             weights = survey->roles.bytes[ROLE_WEIGHTS];
    uint64_t later = 3 * weights;

    if (scene->progress.passes || !(survey->step.in_graph || survey->step.in_backward))
        return room;
    later = bytes_less(later, survey->roles.bytes[ROLE_GRADIENTS]);
    return room > later ? room - later : room;
}

void oom_size_batch(struct finding *finding, const struct scene *scene, const struct demand *demand)
{
    double fits = (double)room_for_batch(scene, demand) / (double)demand->batch;
    uint64_t filled = demand->is_projected ? FILLED : FILLED_BY_GUESS;

    finding->facts[OOM_BATCH] = fits < 1 ? (uint64_t)(fits * (double)filled) : filled;
    finding->facts[OOM_TRAITS] |= demand->is_projected ? 0 : OOM_IS_GUESSED;
}

/* Gradients that a first pass has yet to make, if every weight is trained. */
static uint64_t gradients_to_come(const struct scene *scene)
{
    const struct survey *survey = &scene->survey;

    return !scene->progress.passes && (survey->step.in_graph || survey->step.in_backward)
               ? bytes_less(survey->roles.bytes[ROLE_WEIGHTS], survey->roles.bytes[ROLE_GRADIENTS])
               : 0;
}

static void judge_optimizer(struct finding *finding, const struct scene *scene,
                            const struct demand *demand)
{
    const struct survey *survey = &scene->survey;
    const uint64_t *roles = survey->roles.bytes;
    uint64_t state = roles[ROLE_OPTIMIZER] + survey->step.optimizer_to_come;

    finding->facts[OOM_TO_COME] = survey->step.optimizer_to_come;
    if (roles[ROLE_OPTIMIZER] >= 2 * roles[ROLE_GRADIENTS] &&
        roles[ROLE_TEMPORARIES] + scene->size >= demand->deficit)
        choose(finding, REMEDY_FUSED_OPTIMIZER, 0);
    else
        choose(finding, REMEDY_LIGHTER_OPTIMIZER, state >= demand->deficit ? state : 0);
}

static void judge_pass(struct finding *finding, const struct scene *scene,
                       const struct demand *demand)
{
    const struct survey *survey = &scene->survey;
    const uint64_t *roles = survey->roles.bytes;
    uint64_t *facts = finding->facts;
    uint64_t fixed = demand->fixed;

    facts[OOM_TO_COME] = gradients_to_come(scene);
    if (!scene->progress.passes && survey->step.in_graph && !survey->step.in_backward)
        facts[OOM_TRAITS] |= OOM_NEVER_TRAINED;
    /* Only a backward pass shows that gradients do come. */
    if (fixed + facts[OOM_TO_COME] > demand->room &&
        (roles[ROLE_GRADIENTS] || survey->step.bytes < fixed / LARGE_SHARE)) {
        choose(finding, REMEDY_FEWER_GRADIENTS, 0);
        return;
    }
    oom_size_batch(finding, scene, demand);
    if (facts[OOM_BATCH])
        choose(finding, REMEDY_SMALLER_BATCH,
               demand->is_projected ? demand->batch / 100 * (100 - facts[OOM_BATCH]) : 0);
    else if (roles[ROLE_OPTIMIZER] >= demand->deficit)
        choose(finding, REMEDY_LIGHTER_OPTIMIZER, roles[ROLE_OPTIMIZER]);
    else if (roles[ROLE_WEIGHTS] / 2 >= demand->deficit)
        choose(finding, REMEDY_SMALLER_WEIGHTS, 0);
    if (facts[OOM_BATCH] && survey->step.in_graph && !survey->recomputes &&
        scene->progress.passes && survey->step.layers > 3 && demand->deficit < demand->batch / 2)
        facts[OOM_TRAITS] |= OOM_MAY_CHECKPOINT;
}

void oom_judge_size(struct finding *finding, const struct scene *scene, const struct demand *demand)
{
    const struct remains *remains = &scene->survey.remains;
    uint64_t *facts = finding->facts, missing = demand_missing(demand, demand->likely);

    facts[OOM_CAUSE] = OOM_BY_SIZE;
    name_largest_role(finding, scene);
    if (demand->shortfall)
        choose(finding, REMEDY_ASK_FOR_LESS, demand->deficit);
    if (demand->in_optimizer)
        judge_optimizer(finding, scene, demand);
    else if (demand->in_setup ||
             (facts[OOM_ROLE] == ROLE_WEIGHTS && !demand->is_whole && scene->survey.in_burst &&
              !demand->in_pass && facts[OOM_BLAMED] > scene->allocated / 10 * 9))
        choose(finding, REMEDY_SMALLER_WEIGHTS, 0);
    else if (demand->batch && (demand->in_pass || facts[OOM_ROLE]))
        judge_pass(finding, scene, demand);
    if (facts[OOM_ROLE] == ROLE_KV_CACHE && facts[OOM_BLAMED] > missing)
        choose(finding, REMEDY_SMALLER_CACHE, missing);
    if (remains->bytes < missing || remains->bytes < scene->allocated / LARGE_SHARE ||
        !remains->bytes)
        return;
    choose(finding, REMEDY_LET_GO, remains->bytes);
    facts[OOM_TRAITS] &= ~(uint64_t)(OOM_MAY_CHECKPOINT | OOM_NEVER_TRAINED);
    facts[OOM_BLAMED] = remains->bytes;
    facts[OOM_REASON] = remains->largest;
    facts[OOM_TRAITS] |= remains->are_of_failure ? OOM_OF_FAILURE : 0;
    finding->allocated_by = remains->stack;
    /* One line that is enough makes a plainer fix than several. */
    if (!remains->are_of_failure && remains->largest >= missing &&
        remains->largest > remains->bytes / 2)
        facts[OOM_BLAMED] = facts[OOM_SAVES] = remains->largest;
}

void oom_judge_size_for(struct finding *finding, const struct scene *scene,
                        const struct demand *demand, enum role role)
{
    struct scene granted = *scene;
    uint64_t *roles = granted.survey.roles.bytes;

    granted.allocated += scene->size;
    roles[role] += scene->size;
    finding->facts[OOM_CAUSE] = OOM_BY_SIZE;
    name_largest_role(finding, &granted);
    if (role != ROLE_WEIGHTS && roles[ROLE_KV_CACHE] > demand->deficit)
        choose(finding, REMEDY_SMALLER_CACHE, demand->deficit);
    else if (role == ROLE_TEMPORARIES && (roles[role] > demand->deficit || !roles[ROLE_WEIGHTS]))
        choose(finding, REMEDY_ASK_FOR_LESS, demand->deficit);
    else
        choose(finding, REMEDY_SMALLER_WEIGHTS, 0);
}
