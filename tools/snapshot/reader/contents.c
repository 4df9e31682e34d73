#include "tools/snapshot/reader/contents.h"

struct cursor contents_open_list(const struct contents *contents, uint32_t list, const char *name)
{
    const struct list *items;

    if (sort_of(list) <= SORT_OTHER || sort_of(list) == SORT_EMPTY)
        return (struct cursor){{0}};
    if (sort_of(list) != SORT_LIST)
        refuse(contents->allowance, "not a PyTorch memory snapshot: its %s are no list of them",
               name);
    items = &contents->lists.items[index_of(list)];
    allowance_spend(contents->allowance, items->count);
    return (struct cursor){contents->runs.items[items->first_run]};
}

uint32_t contents_expect(const struct contents *contents, uint32_t item, enum sort sort,
                         const char *list_name)
{
    if (item == handle_of(SORT_DICTIONARY, DEFECT_TOO_LARGE))
        refuse(contents->allowance,
               "one of its %s has a size or an address that is negative, or past the limit of 16 "
               "TiB on a size",
               list_name);
    if (sort_of(item) != sort)
        refuse(contents->allowance,
               "not a PyTorch memory snapshot: one of its %s lacks a key, or has a value of the "
               "wrong type",
               list_name);
    return index_of(item);
}

const char *contents_text(const struct contents *contents, uint32_t id)
{
    return id ? intern_get(&contents->texts, id, NULL) : "";
}

void contents_free(struct contents *contents)
{
    intern_free(&contents->texts);
    intern_free(&contents->pools);
    intern_free(&contents->frames);
    intern_free(&contents->stacks);
    intern_free(&contents->origins);
    free(contents->entries.items);
    free(contents->blocks.items);
    free(contents->segments.items);
    free(contents->settings.items);
    free(contents->roots.items);
    free(contents->lists.items);
    free(contents->runs.items);
}
