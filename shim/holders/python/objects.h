/* Reads Python's objects where they lie, so that no attribute hook, property or comparison of the
 * job's is ever called. Use it while the heap is paused. References are borrowed. */
#ifndef SHIM_HOLDERS_PYTHON_OBJECTS_H
#define SHIM_HOLDERS_PYTHON_OBJECTS_H

#include "shim/holders/python/cpython.h"

/* Of an object, past its header. */
#define BODY(type, object, offset) FIELD(type, object, cpython.header + (offset))

static inline const char *object_type(const char *object)
{
    return POINTER(object, cpython.header - OBJECT_TYPE_BEFORE_END);
}

static inline bool object_is(const char *object, unsigned long flag)
{
    return object && BODY(unsigned long, object_type(object), TYPE_FLAGS) & flag;
}

/* Of a list, a tuple or a dictionary. */
static inline size_t object_length(const char *object)
{
    return BODY(size_t, object, OBJECT_LENGTH);
}

static inline const char *tuple_item(const char *tuple, size_t index)
{
    return POINTER(tuple, tuple_items_offset(cpython.layout) + index * sizeof tuple);
}

/* 0 for anything else. */
static inline size_t list_length(const char *list)
{
    return object_is(list, TYPE_IS_LIST) ? object_length(list) : 0;
}

static inline const char *list_item(const char *list, size_t index)
{
    return BODY(const char *const *, list, LIST_ITEMS)[index];
}

static inline const char *type_name(const char *type)
{
    return BODY(const char *, type, TYPE_NAME);
}

/* Whether it is, or derives from, the class of CPython's own that has this name. */
bool type_is_built_in(const char *type, const char *name);
/* Very large for an object that never dies. */
int32_t object_references(const char *object);
/* Whether the collector follows its references, or would if it could die. */
bool object_is_container(const char *object);
/* NULL for anything but a string. */
const char *object_text(const char *object);

/* Its `__dict__`, or NULL if none has been made. */
const char *object_dict(const char *object);
/* These give NULL if there is none, and may be given NULL. Only an object's own attributes count.
 */
const char *dict_find(const char *dict, const char *key);
const char *object_attribute(const char *object, const char *name);
const char *module_attribute(const char *module, const char *name);

/* `key` is an object, or else NULL, and `name` is given. True ends the visit. */
struct named_object {
    const char *object, *key, *name;
};
typedef bool name_visitor(struct named_object named, void *argument);

bool dict_visit(const char *dict, name_visitor *visit, void *argument);
bool object_visit_attributes(const char *object, name_visitor *visit, void *argument);

#endif
