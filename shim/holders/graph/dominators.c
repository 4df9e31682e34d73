/* By Lengauer and Tarjan's method, with no recursion: a graph may be a million nodes deep. */
#include "shim/holders/graph/dominators.h"

/* A vertex, in the order of a depth-first walk that counts from 1. Members are such numbers. */
struct visit {
    uint32_t vertex, next_edge; /* but for these two */
    uint32_t parent, semidominator, dominator;
    uint32_t ancestor, best; /* in the forest of those that are done */
    uint32_t bucket, next_in_bucket;
};

struct solver {
    struct neighbours referents, referrers;
    VECTOR(struct visit) visits;
    VECTOR(uint32_t) numbers, stack;
};

static uint32_t add_visit(struct solver *solver, uint32_t vertex, uint32_t parent)
{
    uint32_t number = solver->numbers.items[vertex] = (uint32_t)++solver->visits.count;

    solver->visits.items[number] = (struct visit){vertex, solver->referents.starts.items[vertex],
                                                  parent, number, .best = number};
    return number;
}

static void walk(struct solver *solver)
{
    for (uint32_t at = add_visit(solver, ROOT, 0); at;) {
        struct visit *visit = &solver->visits.items[at];
        const uint32_t *other = &solver->referents.others.items[visit->next_edge];

        if (visit->next_edge++ == solver->referents.starts.items[visit->vertex + 1])
            at = visit->parent;
        else if (!solver->numbers.items[*other])
            at = add_visit(solver, *other, at);
    }
}

/* The one with the least semidominator on the way up the forest, which is shortened. */
static uint32_t best_above(struct solver *solver, uint32_t number)
{
    struct visit *visits = solver->visits.items;
    size_t depth = 0;

    for (uint32_t at = number; visits[visits[at].ancestor].ancestor; at = visits[at].ancestor)
        solver->stack.items[depth++] = at;
    while (depth--) {
        struct visit *visit = &visits[solver->stack.items[depth]];
        const struct visit *above = &visits[visit->ancestor];

        if (visits[above->best].semidominator < visits[visit->best].semidominator)
            visit->best = above->best;
        visit->ancestor = above->ancestor;
    }
    return visits[number].best;
}

static void solve(struct solver *solver)
{
    struct visit *visits = solver->visits.items;

    for (uint32_t number = (uint32_t)solver->visits.count; number > 1; number--) {
        struct visit *visit = &visits[number], *parent = &visits[visit->parent];

        neighbours_each(referrer, &solver->referrers, visit->vertex)
        {
            uint32_t other = solver->numbers.items[*referrer];
            uint32_t least = other ? visits[best_above(solver, other)].semidominator : number;

            visit->semidominator = least < visit->semidominator ? least : visit->semidominator;
        }
        visit->next_in_bucket = visits[visit->semidominator].bucket;
        visits[visit->semidominator].bucket = number;
        visit->ancestor = visit->parent;
        for (uint32_t at = parent->bucket; at; at = visits[at].next_in_bucket) {
            uint32_t best = best_above(solver, at);

            visits[at].dominator =
                visits[best].semidominator < visits[at].semidominator ? best : visit->parent;
        }
        parent->bucket = 0;
    }
    for (uint32_t number = 2; number <= solver->visits.count; number++) {
        if (visits[number].dominator != visits[number].semidominator)
            visits[number].dominator = visits[visits[number].dominator].dominator;
    }
}

/* `first` is at first the distance from the dominator's. */
static void number_runs(struct dominated *of, const struct solver *solver)
{
    const struct visit *visits = solver->visits.items;

    for (size_t number = solver->visits.count; number > 1; number--) {
        struct dominated *own = &of[visits[number].vertex];
        struct dominated *above = &of[visits[visits[number].dominator].vertex];

        own->first = above->count + 1;
        above->count += ++own->count;
    }
    of[ROOT] = (struct dominated){1, of[ROOT].count + 1};
    for (size_t number = 2; number <= solver->visits.count; number++)
        of[visits[number].vertex].first += of[visits[visits[number].dominator].vertex].first;
}

bool dominators_find(struct dominators *dominators, const struct graph *graph)
{
    struct solver solver = {0};
    size_t count = graph->vertices.count + 1;
    bool has_room =
        vector_reserve(&dominators->of, count) && vector_reserve(&solver.visits, count) &&
        vector_reserve(&solver.numbers, count) && vector_reserve(&solver.stack, count) &&
        neighbours_make(&solver.referents, graph, false);

    if (has_room)
        walk(&solver);
    neighbours_free(&solver.referents);
    if ((has_room = has_room && neighbours_make(&solver.referrers, graph, true))) {
        solve(&solver);
        number_runs(dominators->of.items, &solver);
    }
    neighbours_free(&solver.referrers);
    vector_free(&solver.visits);
    vector_free(&solver.numbers);
    vector_free(&solver.stack);
    return has_room;
}
