#include "tools/whatif/insertions.h"

#include "tools/common/fail.h"
#include "tools/whatif/replay.h"
#include "tracker/base/sort.h"

struct insertion {
    uint32_t place, number;
    struct act act;
};

void insert(struct insertions *insertions, uint32_t place, struct act act)
{
    struct insertion insertion = {place, (uint32_t)insertions->all.count, act};

    die_unless(vector_push(&insertions->all, insertion));
    if (act.slot >= insertions->script->slots)
        insertions->script->slots = act.slot + 1U;
}

void insert_new(struct insertions *insertions, uint32_t place, uint32_t slot, uint32_t owner,
                uint64_t size)
{
    uint32_t number = table_get(&insertions->families, size, owner);

    if (!number) {
        die_unless(vector_push(&insertions->script->families,
                               (struct family){.size = size, .owner = owner}));
        number = (uint32_t)insertions->script->families.count;
        die_unless(table_put(&insertions->families, size, owner, number));
    }
    insert(insertions, place, (struct act){number - 1, slot, ACT_ALLOCATE});
}

static int in_order(const void *first, const void *second)
{
    const struct insertion *a = first, *b = second;

    return a->place != b->place ? ORDER(a->place, b->place) : ORDER(a->number, b->number);
}

void insertions_apply(struct insertions *insertions)
{
    const struct script *script = insertions->script;
    struct script merged = {0};
    size_t next = 0;

    vector_sort(&insertions->all, in_order);
    die_unless(vector_reserve(&merged.acts, script->acts.count + insertions->all.count));
    for (size_t place = 0; place <= script->acts.count; place++) {
        for (; next < insertions->all.count && insertions->all.items[next].place <= place; next++)
            merged.acts.items[merged.acts.count++] = insertions->all.items[next].act;
        if (place < script->acts.count)
            merged.acts.items[merged.acts.count++] = script->acts.items[place];
    }
    script_replace_acts(insertions->script, &merged);
    vector_free(&insertions->all);
    table_free(&insertions->families);
}
