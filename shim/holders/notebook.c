#include "shim/holders/notebook.h"

#include <string.h>

struct notebook notebook_of(const char *namespace)
{
    const char *shell = object_attribute(dict_find(namespace, "get_ipython"), "__self__");
    const char *outputs = dict_find(namespace, "_oh");
    const char *traits = object_attribute(shell, "_trait_values");

    if (!shell || !object_is(outputs, TYPE_IS_DICT) || dict_find(namespace, "Out") != outputs)
        return (struct notebook){0};
    return (struct notebook){
        outputs,
        {namespace, object_attribute(shell, "user_ns_hidden")},
        {object_attribute(shell, "displayhook"), dict_find(traits, "last_execution_result")}};
}

static bool is_object(struct named_object item, void *object)
{
    return item.object == object;
}

bool notebook_is_alias(const char *outputs, struct named_object named)
{
    const char *name = outputs ? object_text(named.key) : NULL;

    if (!name || *name != '_')
        return false;
    if (named.object == outputs)
        return true;
    return !name[strspn(name, "_0123456789")] &&
           dict_visit(outputs, is_object, (void *)named.object);
}
