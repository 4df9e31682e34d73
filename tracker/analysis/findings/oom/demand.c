#include "tracker/analysis/findings/oom/demand.h"

#include "tracker/analysis/framework.h"
#include "tracker/ledger/totals/devices.h"

/* What a request may take beyond its size, the least that it takes, and what another call may. */
#define MOST_ROUNDING (UINT64_C(64) << 20)
#define PAGE (UINT64_C(2) << 20)
#define MOST_OVERHEAD (UINT64_C(2) << 30)

/* After the last layer, the loss and the start of the backward pass hold about so many more. */
enum {
    LOSS_TENSORS = 3
};

/* A pool that leaves less than one part in so many of the device has taken what it may. */
enum {
    HEADROOM_SHARE = 8
};

static unsigned traits_of(const struct catalog *catalog, const struct stack *stack,
                          const struct framework *framework)
{
    unsigned traits = 0;

    for (uint32_t i = 0; framework && framework->training && i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);

        if (!frame.binary)
            traits |= framework->training->traits_of(catalog_name(catalog, frame.file),
                                                     catalog_name(catalog, frame.function));
    }
    return traits;
}

/* Such a pool keeps what it has, so its free pieces count as room. What else the process holds
 * comes on top of its limit. */
static void find_room_of_pool(struct demand *demand, const struct device *device,
                              const struct scene *scene, const struct framework *framework)
{
    uint64_t headroom =
        larger_of(device->capacity / HEADROOM_SHARE, framework ? framework->headroom : 0);
    uint64_t limit = scene->refusal.pool_limit + bytes_less(scene->reserved, scene->pool);

    demand->card =
        demand->card == UNKNOWN ? UNKNOWN : bytes_less(demand->card, scene->refusal.others);
    demand->room = limit < demand->card ? limit : demand->card;
    demand->is_limited = demand->card - demand->room > headroom;
}

static void find_room(struct demand *demand, const struct device *device,
                      const struct told_failure *told, const struct framework *framework)
{
    const struct scene *scene = told->scene;
    const struct denial *refusal = &scene->refusal;
    uint64_t asked = scene->reserved + scene->size;
    uint64_t slack = told->failure->activity ? MOST_OVERHEAD : MOST_ROUNDING;
    /* An allocator that gives up, though nothing refused it, has met a limit of its own. */
    bool has_own_limit = told->failure->finality == FINAL && !refusal->is_fresh;
    /* A job can fail before the first sample of its device. */
    uint64_t overhead = scene->overhead == UNKNOWN ? device_overhead(device) : scene->overhead;

    demand->card =
        device->capacity ? bytes_less(device->capacity, known_or_zero(overhead)) : UNKNOWN;
    demand->is_limited = refusal->limit || has_own_limit;
    demand->is_explained = true;
    if (has_own_limit && refusal->pool_limit) {
        find_room_of_pool(demand, device, scene, framework);
        return;
    }
    if (demand->is_limited) {
        demand->card =
            demand->card == UNKNOWN ? UNKNOWN : bytes_less(demand->card, device->usage.others);
        demand->room = refusal->limit ? refusal->limit : scene->reserved;
        /* It had no room for the request under any limit. */
        if (asked > demand->card && has_own_limit)
            demand->room = demand->card;
        demand->room = demand->room < demand->card ? demand->room : demand->card;
        return;
    }
    if (refusal->room != UNKNOWN)
        demand->card = refusal->room;
    else if (scene->overhead == UNKNOWN)
        slack += MOST_OVERHEAD;
    demand->is_explained = demand->card <= asked + slack;
    demand->room = demand->card < asked || told->failure->activity ? demand->card : asked;
}

/* A first pass has no earlier one to go by, so its layers are counted. One that saves nothing still
 * holds what goes into a layer and what comes out. */
static uint64_t whole_first_pass(const struct scene *scene)
{
    const struct open_step *step = &scene->survey.step;
    uint64_t done = step->layers_done ? step->layers_done : 1;
    uint64_t so_far = larger_of(step->bytes, scene->size) + scene->size;
    bool saves = step->bytes ? step->in_graph && step->in_forward : scene->progress.passes != 0;

    if (saves && step->layers > done)
        so_far = so_far / done * step->layers;
    else if (saves)
        so_far += LOSS_TENSORS * scene->size;
    return step->inputs + so_far;
}

static void find_need(struct demand *demand, const struct scene *scene)
{
    const struct survey *survey = &scene->survey;
    const struct open_step *step = &survey->step;
    uint64_t fixed = bytes_less(scene->allocated, step->bytes), so_far = step->bytes + scene->size;

    demand->least = scene->allocated + larger_of(scene->size, step->optimizer_to_come);
    demand->need = demand->least;
    demand->fixed = fixed;
    if (demand->in_optimizer || demand->in_setup)
        return;
    /* A step that has gone far past its projection is not like the earlier ones. */
    if (step->projected && (step->bytes <= 2 * step->projected || !demand->in_pass)) {
        /* A backward pass has already given back a part of the rise, and made gradients. */
        uint64_t made = step->in_backward ? step->new_gradients : 0;

        demand->need = larger_of(bytes_less(fixed, made) + step->projected, demand->least);
        demand->batch = bytes_less(larger_of(step->projected, so_far), step->constant);
        demand->is_projected = demand->is_whole = true;
    } else if (demand->in_pass) {
        demand->fixed = bytes_less(fixed, step->inputs);
        demand->batch = whole_first_pass(scene);
        demand->likely = demand->fixed + demand->batch;
        /* A count of layers is trusted by half. */
        if (step->layers_done)
            demand->need = larger_of(demand->need, demand->fixed + demand->batch / 2);
    } else {
        demand->is_whole = survey->is_done && !survey->in_burst;
    }
}

struct demand demand_of(const struct report *report, const struct ledger *ledger,
                        const struct told_failure *told)
{
    const struct scene *scene = told->scene;
    const struct open_step *step = &scene->survey.step;
    const struct stack *stack = catalog_stack(report->catalog, told->failure->stack);
    const struct framework *framework =
        framework_of_owner(catalog_name(report->catalog, stack->owner));
    unsigned traits = traits_of(report->catalog, stack, framework);
    bool in_layer = traits & FRAME_IN_MODULE;
    struct demand demand = {
        .in_pass = step->in_backward || in_layer || (step->in_forward && step->in_graph),
        .in_setup = traits & FRAME_BUILDS && !in_layer,
    };
    uint64_t refused_by;

    /* A closure runs passes inside the optimizer's call. */
    demand.in_optimizer = !demand.in_pass && (step->in_optimizer || traits & FRAME_IN_OPTIMIZER);
    find_room(&demand, ledger->devices[told->failure->device], told, framework);
    find_need(&demand, scene);
    demand.likely = larger_of(demand.likely, demand.need);
    refused_by = bytes_less(scene->reserved + scene->size, demand.room);
    /* Such a pool never gives back what is free, and may add to its last piece. */
    if (told->failure->is_pools && scene->pieces.largest != UNKNOWN)
        refused_by =
            demand.least > demand.room ? PAGE : bytes_less(scene->size, scene->pieces.largest);
    demand.shortfall = larger_of(bytes_less(demand.least, demand.room), refused_by);
    if (!demand.shortfall && scene->size)
        demand.shortfall = PAGE;
    demand.deficit = larger_of(bytes_less(demand.need, demand.room), demand.shortfall);
    return demand;
}
