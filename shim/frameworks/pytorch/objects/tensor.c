#include "shim/frameworks/pytorch/objects/tensor.h"

#include <stdlib.h>

#include "shim/frameworks/pytorch/objects/library.h"
#include "shim/holders/python/objects.h"
#include "shim/loader/objects/peek.h"

/* In words. A TensorImpl starts with its vtable, its counts and its storage, and a StorageImpl
 * likewise with its data. */
enum {
    FIRST_MEMBER = 2,
    FARTHEST_SIZES = 8, /* from the storage */
    INLINE_DIMENSIONS = 5,
    NUMEL_AFTER_SIZES = 2 + 2 * INLINE_DIMENSIONS,
    VERSION_AFTER_STORAGE = 3,
    MOST_DIMENSIONS = 16,
    KNOWN_VTABLES = 8,
    SMALLEST_ADDRESS = 4096
};

static unsigned sizes_after_storage;

/* Before 2.10 a flag comes first, which says whether the object only borrows it. */
const char *impl_of_object(const char *object)
{
    const char *first = BODY(const char *, object, 0);

    return (uintptr_t)first > 1 ? first : BODY(const char *, object, sizeof first);
}

const char *impl_of_vertex(const struct vertex *vertex)
{
    return vertex->flags & VERTEX_IS_NATIVE ? vertex->object : impl_of_object(vertex->object);
}

uint32_t impl_references(const char *impl)
{
    return FIELD(uint32_t, impl, sizeof impl);
}

/* By the name in its type information, since several libraries have a copy of one vtable. */
static bool is_of_class(const char *vtable, const char *name, const char *known[KNOWN_VTABLES])
{
    const char *information, *its_name;
    char text[32];

    for (size_t i = 0; vtable && i < KNOWN_VTABLES; i++) {
        if (known[i] == vtable)
            return true;
    }
    if (!vtable || !peek_by_kernel(&information, vtable - sizeof vtable, sizeof information) ||
        !peek_by_kernel(&its_name, information + sizeof information, sizeof its_name) ||
        !peek_by_kernel(text, its_name, strlen(name) + 1) ||
        memcmp(text, name, strlen(name) + 1) != 0)
        return false;
    memmove(known + 1, known, (KNOWN_VTABLES - 1) * sizeof *known);
    known[0] = vtable;
    return true;
}

bool tensor_is_readable(const char *impl, bool is_guarded)
{
    static const char *vtables[KNOWN_VTABLES];
    const char *start[2] = {0};

    if (impl && is_guarded)
        memcpy(start, impl, sizeof start);
    else if (impl && !peek_by_kernel(start, impl, sizeof start))
        return false;
    /* Once a plain one has shown the layout, a quantised or a nested one can be read too. */
    return ((is_guarded && sizes_after_storage) ||
            is_of_class(start[0], "N3c1010TensorImplE", vtables)) &&
           impl_references((const char *)start);
}

/* Before 2.3 each count takes a word, so the second, which is never 0, is not beside the first. */
static const uint64_t *first_member(const char *impl)
{
    const uint64_t *member = (const uint64_t *)impl + FIRST_MEMBER;

    return member + (FIELD(uint32_t, impl, sizeof impl + sizeof(uint32_t)) == 0);
}

const char *tensor_storage(const char *impl)
{
    uint64_t storage = *first_member(impl);

    return storage >= SMALLEST_ADDRESS ? (const char *)storage : NULL;
}

uint64_t storage_address(const char *storage)
{
    static const char *vtables[KNOWN_VTABLES];

    return storage && is_of_class(POINTER(storage, 0), "N3c1011StorageImplE", vtables)
               ? *first_member(storage)
               : 0;
}

/* Loading one counts as a change too. */
bool tensor_was_changed(const struct vertex *tensor)
{
    const char *counter =
        tensor->kind == VERTEX_TENSOR
            ? (const char *)first_member(impl_of_vertex(tensor))[VERSION_AFTER_STORAGE]
            : NULL;
    uint64_t copy[FIRST_MEMBER + 2] = {0};

    return counter && peek_by_kernel(copy, counter, sizeof copy) &&
           (uint32_t)*first_member((const char *)copy) > 1;
}

struct dtype {
    int8_t number;
    const char *name;
};

static bool is_dtype(struct named_object named, void *argument)
{
    struct dtype *dtype = argument;

    if (object_type(named.object) == torch.dtype_class &&
        BODY(int8_t, named.object, 0) == dtype->number)
        dtype->name = named.object + cpython.header + sizeof dtype->number;
    return dtype->name;
}

/* A name has its bits, but for `bool` and the types that pack a byte. */
static uint64_t bytes_of_dtype(const char *name)
{
    return strtoul(name + strcspn(name, "0123456789"), NULL, 10) / 8 ?: 1;
}

/* `sizes` is the count of dimensions, and they follow. Their product shows whether it is. */
static uint64_t write_sizes(struct buffer *out, const uint64_t *sizes)
{
    struct dtype dtype = {.number = (int8_t)sizes[NUMEL_AFTER_SIZES + 1]};
    uint64_t dimensions[MOST_DIMENSIONS], count = sizes[0], product = 1;

    if (count <= INLINE_DIMENSIONS)
        memcpy(dimensions, sizes + 1, count * sizeof count);
    else if (count > MOST_DIMENSIONS ||
             !peek_by_kernel(dimensions, (const void *)sizes[1], count * sizeof count))
        return 0;
    for (size_t i = 0; i < count; i++)
        product *= dimensions[i];
    if (product != sizes[NUMEL_AFTER_SIZES] ||
        !object_visit_attributes(dict_find(cpython.PyImport_GetModuleDict(), "torch"), is_dtype,
                                 &dtype))
        return 0;
    buffer_format(out, "%s[", dtype.name);
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%s%llu", i ? ", " : "", (unsigned long long)dimensions[i]);
    buffer_add_text(out, "]");
    return product * bytes_of_dtype(dtype.name);
}

/* The sizes follow the pointer to the tensor's Python object, whose lowest bit may be a flag. */
void tensor_learn_layout(const char *object)
{
    const uint64_t *members = first_member(impl_of_object(object));

    for (unsigned i = 1; !sizes_after_storage && i < FARTHEST_SIZES; i++) {
        if ((members[i] & ~UINT64_C(1)) == (uintptr_t)object)
            sizes_after_storage = i + 1;
    }
}

uint64_t tensor_write_shape(struct buffer *out, const struct vertex *tensor)
{
    return tensor->kind == VERTEX_TENSOR && sizes_after_storage
               ? write_sizes(out, first_member(impl_of_vertex(tensor)) + sizes_after_storage)
               : 0;
}
