#include "tools/simulator/driver/api/array.h"

#include "tools/simulator/driver/entry.h"

enum {
    MAX_EXTENT = 1 << 17
};

struct array {
    struct object object;
    struct context *context;
    uint64_t bytes;
    bool imported;
};

static struct object_class array_class = {.size = sizeof(struct array)};
static struct object_class mipmap_class = {.size = sizeof(struct array)};

static unsigned channel_bytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static uint64_t extent_at(size_t extent, unsigned level)
{
    return extent >> level ? extent >> level : 1;
}

/* Layers and cube faces do not shrink from level to level, and levels end at one element. */
static uint64_t element_count(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    bool layered = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t extents = shape->Width | shape->Height | (layered ? 0 : shape->Depth);
    uint64_t count = 0;

    for (unsigned level = 0; (level == 0 || level < levels) && extents >> level; level++)
        count += extent_at(shape->Width, level) * extent_at(shape->Height, level) *
                 extent_at(shape->Depth, layered ? 0 : level);
    return count;
}

static struct array *array_new(struct object_class *class, uint64_t bytes)
{
    struct array *array = object_new(class);

    array->context = context_current();
    array->bytes = bytes;
    return array;
}

static CUresult create(struct object_class *class, void *handle,
                       const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    REQUIRE(handle && shape && shape->Width && channel_bytes(shape->Format), INVALID_VALUE);
    REQUIRE(shape->NumChannels == 1 || shape->NumChannels == 2 || shape->NumChannels == 4,
            INVALID_VALUE);
    REQUIRE(shape->Width <= MAX_EXTENT && shape->Height <= MAX_EXTENT && shape->Depth <= MAX_EXTENT,
            INVALID_VALUE);
    REQUIRE(shape->Height || !shape->Depth || shape->Flags & CUDA_ARRAY3D_LAYERED, INVALID_VALUE);
    uint64_t bytes =
        element_count(shape, levels) * channel_bytes(shape->Format) * shape->NumChannels;
    if (shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        bytes = 0;
    CHECK(books_charge(context_device(), WHOLE, bytes));
    return ANSWER((void **)handle, array_new(class, bytes));
}

CUresult array_import_mipmapped(CUmipmappedArray *handle)
{
    REQUIRE(handle, INVALID_VALUE);
    struct array *array = array_new(&mipmap_class, 0);
    array->imported = true;
    return ANSWER(handle, (CUmipmappedArray)array);
}

static void array_delete(struct array *array)
{
    books_refund(array->context->device, WHOLE, array->bytes);
    object_delete(array);
}

static CUresult destroy(const struct object_class *class, void *handle)
{
    struct array *array = object_find(class, handle);

    REQUIRE(array, INVALID_HANDLE);
    books_count_free(array->imported ? NULL : array->context->device);
    array_delete(array);
    call_freed((uintptr_t)handle);
    return CUDA_SUCCESS;
}

void arrays_release(const struct context *context)
{
    const struct object_class *classes[] = {&array_class, &mipmap_class};

    for (int i = 0; i < 2; i++)
        for (struct array *array = NULL; (array = object_next(classes[i], array));)
            if (array->context == context)
                array_delete(array);
}

/* Takes any of the older descriptors. */
#define CREATE_FROM(handle, old, depth, flags)                                                   \
    create(&array_class, handle,                                                                 \
           (old) ? &(CUDA_ARRAY3D_DESCRIPTOR){(old)->Width, (old)->Height, depth, (old)->Format, \
                                              (old)->NumChannels, flags}                         \
                 : NULL,                                                                         \
           1)

EXPORT_REQUEST(cuArrayCreate, 2000, CONTEXT | UNSAFE,
               (CUarray * handle, const CUDA_ARRAY_DESCRIPTOR_v1 *shape),
               CREATE_FROM(handle, shape, 0, 0), context_device())
EXPORT_REQUEST(cuArrayCreate_v2, 3020, CONTEXT | UNSAFE,
               (CUarray * handle, const CUDA_ARRAY_DESCRIPTOR *shape),
               CREATE_FROM(handle, shape, 0, 0), context_device())
EXPORT_REQUEST(cuArray3DCreate, 2000, CONTEXT | UNSAFE,
               (CUarray * handle, const CUDA_ARRAY3D_DESCRIPTOR_v1 *shape),
               CREATE_FROM(handle, shape, shape->Depth, shape->Flags), context_device())
EXPORT_REQUEST(cuArray3DCreate_v2, 3020, CONTEXT | UNSAFE,
               (CUarray * handle, const CUDA_ARRAY3D_DESCRIPTOR *shape),
               create(&array_class, handle, shape, 1), context_device())
EXPORT_REQUEST(cuMipmappedArrayCreate, 5000, CONTEXT | UNSAFE,
               (CUmipmappedArray * handle, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels),
               create(&mipmap_class, handle, shape, levels), context_device())
EXPORT(cuArrayDestroy, 2000, CONTEXT | UNSAFE, (CUarray handle), destroy(&array_class, handle))
EXPORT(cuMipmappedArrayDestroy, 5000, CONTEXT | UNSAFE, (CUmipmappedArray handle),
       destroy(&mipmap_class, handle))
