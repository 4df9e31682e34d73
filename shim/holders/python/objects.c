#include "shim/holders/python/objects.h"

#include <string.h>

enum {
    IMMORTAL = 1 << 30
};

bool type_is_built_in(const char *type, const char *name)
{
    for (; type; type = BODY(const char *, type, TYPE_BASE)) {
        /* Anyone may name a class so, as Cython does its generators. Those with a dot are a
         * module's, which may be a library of its own. */
        if (!strcmp(type_name(type), name) &&
            (strchr(name, '.') || cpython_contains(type_name(type))))
            return true;
    }
    return false;
}

int32_t object_references(const char *object)
{
    int64_t count = FIELD(uint32_t, object, 0);

    if (cpython.layout->free_threaded)
        count = FIELD(uint32_t, object, OBJECT_LOCAL_COUNT) +
                (FIELD(int64_t, object, OBJECT_SHARED_COUNT) >> SHARED_COUNT_SHIFT);
    return count < IMMORTAL ? (int32_t)count : IMMORTAL;
}

/* With no GIL, 3.13 makes classes and functions immortal once a thread has started. */
bool object_is_container(const char *object)
{
    return cpython.PyObject_GC_IsTracked(object) ||
           (cpython.layout->free_threaded && object_references(object) == IMMORTAL &&
            cpython.PyObject_IS_GC(object));
}

const char *object_text(const char *object)
{
    const char *text;

    if (!object_is(object, TYPE_IS_TEXT))
        return NULL;
    if (!(text = cpython.PyUnicode_AsUTF8AndSize(object, NULL)))
        cpython.PyErr_Clear();
    return text;
}

static bool has_managed_dict(const char *object)
{
    return cpython.layout->minor >= 11 && object_is(object, TYPE_HAS_MANAGED_DICT);
}

const char *object_dict(const char *object)
{
    intptr_t offset = has_managed_dict(object)
                          ? -(intptr_t)cpython.offsets.dict_before_object
                          : BODY(intptr_t, object_type(object), TYPE_DICT_OFFSET);
    const char *dict = offset > 0 || has_managed_dict(object) ? POINTER(object, offset) : NULL;

    /* In 3.12 an odd one stands for the bare values. */
    return !((uintptr_t)dict & 1) && object_is(dict, TYPE_IS_DICT) ? dict : NULL;
}

bool dict_visit(const char *dict, name_visitor *visit, void *argument)
{
    struct named_object item = {0};

    for (intptr_t place = 0; object_is(dict, TYPE_IS_DICT) &&
                             cpython.PyDict_Next(dict, &place, &item.key, &item.object);) {
        if (visit(item, argument))
            return true;
    }
    return false;
}

/* An instance keeps these until something asks for its dictionary, which would slow it down. */
static const char *bare_values(const char *object, size_t *room)
{
    const char *values;

    *room = SIZE_MAX;
    if (!has_managed_dict(object))
        return NULL;
    if (cpython.layout->minor == 11)
        return POINTER(object, -VALUES_BEFORE_OBJECT);
    if (cpython.layout->minor == 12) {
        values = POINTER(object, -(intptr_t)cpython.offsets.dict_before_object);
        return (uintptr_t)values & 1 ? values + 1 : NULL;
    }
    if (!object_is(object, TYPE_HAS_INLINE_VALUES))
        return NULL;
    values = object + BODY(intptr_t, object_type(object), TYPE_BASIC_SIZE);
    *room = FIELD(uint8_t, values, VALUES_CAPACITY);
    return FIELD(uint8_t, values, VALUES_ARE_VALID) ? values + VALUES_ITEMS : NULL;
}

static bool visit_bare_values(const char *object, name_visitor *visit, void *argument)
{
    size_t room;
    const char *values = bare_values(object, &room);
    const char *keys = values ? POINTER(object_type(object), cpython.offsets.shared_keys) : NULL;

    for (size_t i = 0; keys && i < FIELD(size_t, keys, KEYS_COUNT) && i < room; i++) {
        const char *entries = keys + KEYS_INDEX + (1U << FIELD(uint8_t, keys, KEYS_INDEX_BITS));
        struct named_object item = {.object = POINTER(values, i * sizeof values),
                                    .key = POINTER(entries, i * KEYS_ENTRY_SIZE)};

        if (item.object && visit(item, argument))
            return true;
    }
    return false;
}

bool object_visit_attributes(const char *object, name_visitor *visit, void *argument)
{
    if (!object)
        return false;
    for (const char *type = object_type(object); type; type = BODY(const char *, type, TYPE_BASE)) {
        for (const struct python_member *member =
                 BODY(const struct python_member *, type, TYPE_MEMBERS);
             member && member->name; member++) {
            struct named_object item = {.name = member->name};

            if (member->type == MEMBER_OBJECT || member->type == MEMBER_OBJECT_OR_ERROR)
                item.object = POINTER(object, member->offset);
            if (item.object && visit(item, argument))
                return true;
        }
    }
    return visit_bare_values(object, visit, argument) ||
           dict_visit(object_dict(object), visit, argument);
}

static bool has_name(struct named_object named, void *argument)
{
    struct named_object *wanted = argument;
    const char *name = named.key ? object_text(named.key) : named.name;

    if (name && !strcmp(name, wanted->name))
        wanted->object = named.object;
    return wanted->object;
}

const char *dict_find(const char *dict, const char *key)
{
    struct named_object wanted = {.name = key};

    dict_visit(dict, has_name, &wanted);
    return wanted.object;
}

const char *object_attribute(const char *object, const char *name)
{
    struct named_object wanted = {.name = name};

    object_visit_attributes(object, has_name, &wanted);
    return wanted.object;
}

const char *module_attribute(const char *module, const char *name)
{
    return object_attribute(dict_find(cpython.PyImport_GetModuleDict(), module), name);
}
