#include "shim/frameworks/pytorch/kv_names.h"

#include <string.h>

#include "tracker/analysis/framework.h"
#include "tracker/base/memory.h"
#include "tracker/base/units.h"

/* In lower case, without underscores. */
struct plain_name {
    char text[96];
    size_t length;
};

static struct plain_name plain_name_of(const char *start, const char *end)
{
    struct plain_name name = {0};

    if ((size_t)(end - start) >= sizeof name.text)
        start = end - (sizeof name.text - 1);
    for (; start < end; start++) {
        if (*start != '_')
            name.text[name.length++] =
                (char)(*start >= 'A' && *start <= 'Z' ? *start | 32 : *start);
    }
    return name;
}

static const char *method_in(const char *function)
{
    const char *dot = strrchr(function, '.');

    return dot ? dot + 1 : function;
}

static bool starts_with_verb(const struct plain_name *name)
{
    static const char *const verbs[] = {"alloc",  "init",   "create", "make",    "new",
                                        "setup",  "build",  "reset",  "reserve", "update",
                                        "append", "extend", "grow",   "resize",  "reorder"};

    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (!strncmp(name->text, verbs[i], strlen(verbs[i])))
            return true;
    }
    return false;
}

static bool ends_with_cache(const struct plain_name *name)
{
    static const char *const nouns[] = {
        "kvcache", "kvcaches", "kvcachetensors", "kvcachepool",   "kvcachemanager",
        "kvpool",  "kvbuffer", "kvbuffers",      "keyvaluecache", "pagedattentioncache"};

    for (size_t i = 0; i < COUNT_OF(nouns); i++) {
        size_t length = strlen(nouns[i]);

        if (name->length >= length && !strcmp(name->text + name->length - length, nouns[i]))
            return !contains_any(name->text, LIST_OF("with", "for", "from", "using", "nokv"));
    }
    return false;
}

bool kv_is_made_in(const char *file, const char *function)
{
    const char *method = method_in(function);
    struct plain_name action = plain_name_of(method, method + strlen(method));
    struct plain_name class = plain_name_of(function, method - (method > function));

    /* Before Python 3.11 a function's name has no class. */
    if (strstr(file, "/transformers/cache_utils.py") ||
        (strstr(file, "/mem_cache/memory_pool.py") && !strcmp(method, "_create_buffers")))
        return true;
    return starts_with_verb(&action) && (ends_with_cache(&action) || ends_with_cache(&class) ||
                                         strstr(class.text, "tokentokvpool"));
}

bool kv_is_allocated_by(const char *function)
{
    const char *method = method_in(function);
    struct plain_name action = plain_name_of(method, method + strlen(method));

    return !strncmp(action.text, "alloc", strlen("alloc")) && ends_with_cache(&action);
}
