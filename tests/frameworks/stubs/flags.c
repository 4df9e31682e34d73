/* Runs the few kernels of PyTorch that keep flags, so that a loop which asks the device whether it
 * is done comes to its end. They are known by name, and their parameters are laid out as in the
 * wheel's ATen/native/cuda/{CUDALoops,Reduce}.cuh. docs/internals/simulator.md lists them. */
#include <stdatomic.h>
#include <string.h>

#include "tools/simulator/runtime/runtime.h"

enum {
    MOST_ELEMENTS = 1 << 16,
    MOST_DIMENSIONS = 25,
    MOST_TENSORS = 3,
    SLOTS = 1 << 13
};

enum operation {
    FILL,
    CLEAR, /* a fill that counts only if it is with zero */
    AND,
    OR,
    NOT,
    EQUALS_NUMBER,
    UNKNOWN, /* its operands may be a model's results, which nothing computed: it gives false */
    ANY,
    ALL,
    MAX
};

/* The first recipe whose two parts are both in a kernel's name is the kernel's. */
static const struct recipe {
    const char *part, *other_part;
    enum operation operation;
    int tensors; /* the output, then the inputs */
    unsigned output_size, input_size;
} recipes[] = {
    {"FillFunctorIbE", "", FILL, 1, 1, 0},
    {"FillFunctorIlE", "", FILL, 1, 8, 0},
    {"FillFunctorIfE", "", CLEAR, 1, 4, 0},
    {"BinaryFunctorIbbb", "BitwiseAndFunctor", AND, 3, 1, 1},
    {"BinaryFunctorIlll", "BitwiseAndFunctor", AND, 3, 8, 8},
    {"BinaryFunctorIbbb", "BitwiseOrFunctor", OR, 3, 1, 1},
    {"BinaryFunctorIlll", "BitwiseOrFunctor", OR, 3, 8, 8},
    {"bitwise_not_kernel_cuda", "BaseEEUlbE_", NOT, 2, 1, 1},
    {"AUnaryFunctorIllb", "CompareEqFunctor", EQUALS_NUMBER, 2, 1, 8},
    {"AUnaryFunctor", "CompareEqFunctor", UNKNOWN, 2, 1, 0},
    {"BinaryFunctor", "CompareEqFunctor", UNKNOWN, 3, 1, 0},
    {"compare_scalar_kernel", "", UNKNOWN, 2, 1, 0},
    {"14CompareFunctor", "", UNKNOWN, 3, 1, 0},
    {"ReduceOpIb", "14or_kernel_cuda", ANY, 2, 1, 1},
    {"ReduceOpIb", "15and_kernel_cuda", ALL, 2, 1, 1},
    {"ReduceOpIl", "func_wrapper_tIlNS0_13MaxNanFunctor", MAX, 2, 8, 8},
};

enum form {
    DENSE,
    CASTING,
    STRIDED,
    REDUCING,
    OTHER
};

static struct kernel {
    const void *_Atomic function;
    const struct recipe *recipe;
    enum form form;
} kernels[SLOTS];

/* OffsetCalculator. It ends after as many strides, in bytes, as its tensors need. */
struct shape {
    int dimensions;
    struct {
        unsigned size, magic, shift;
    } dividers[MOST_DIMENSIONS];
    unsigned strides[];
};

#define SHAPE_BYTES(tensors) (sizeof(struct shape) + sizeof(unsigned) * MOST_DIMENSIONS * (tensors))

/* LoadWithCast and StoreWithCast. */
struct casts {
    char types[4];
    unsigned sizes[];
};

/* AUnaryFunctor of CompareEqFunctor. */
struct comparison {
    int is_negated;
    int64_t number;
};

/* ReduceOp, from its configuration on. */
struct reduction {
    int element_size, inputs, outputs, tuning[13];
    char input_shape[SHAPE_BYTES(1)], output_shape[SHAPE_BYTES(2)];
};

static size_t aligned(size_t offset)
{
    return (offset + 7) / 8 * 8;
}

static size_t offset_of(const void *calculator, int tensors, int tensor, unsigned index)
{
    const struct shape *shape = calculator;
    size_t offset = 0;

    for (int i = 0; i < shape->dimensions; index /= shape->dividers[i++].size)
        offset += (size_t)(index % shape->dividers[i].size) * shape->strides[i * tensors + tensor];
    return offset;
}

static int64_t load(const void *from, unsigned size)
{
    int64_t value = 0;

    memcpy(&value, from, size < sizeof value ? size : sizeof value);
    return value;
}

static void store(void *to, unsigned size, int64_t value)
{
    memcpy(to, &value, size < sizeof value ? size : sizeof value);
}

static int64_t apply(const struct recipe *recipe, const void *functor, int64_t a, int64_t b)
{
    const struct comparison *comparison = functor;

    switch (recipe->operation) {
    case FILL:
        return load(functor, recipe->output_size);
    case AND:
        return a & b;
    case OR:
        return a | b;
    case NOT:
        return !a;
    case EQUALS_NUMBER:
        return (a == comparison->number) != comparison->is_negated;
    case ANY:
        return a || b;
    case ALL:
        return a && b;
    case MAX:
        return a > b ? a : b;
    default:
        return 0;
    }
}

static void map(const struct recipe *recipe, enum form form, void **parameters)
{
    const int count = *(int *)parameters[0], tensors = recipe->tensors;
    /* A strided kernel has one parameter more: a closure of the shape, the data and the functor. */
    char **data = form == STRIDED ? (void *)((char *)parameters[1] + aligned(SHAPE_BYTES(tensors)))
                                  : parameters[2];
    const void *functor = form == STRIDED ? data + tensors : parameters[1];
    const void *shape = form == STRIDED ? parameters[1] : NULL;
    unsigned sizes[MOST_TENSORS] = {recipe->output_size, recipe->input_size, recipe->input_size};

    if (count > MOST_ELEMENTS || (recipe->operation == CLEAR && load(functor, sizes[0])))
        return;
    for (int t = 0; form == CASTING && t < tensors; t++)
        sizes[t] = ((struct casts *)parameters[t ? 5 : 6])->sizes[t ? t - 1 : 0];
    for (int i = 0; i < count; i++) {
        int64_t inputs[MOST_TENSORS] = {0};
        char *output = data[0] + (shape ? offset_of(shape, tensors, 0, i) : (size_t)i * sizes[0]);

        for (int t = 1; t < tensors && t < MOST_TENSORS; t++)
            inputs[t] =
                load(data[t] + (shape ? offset_of(shape, tensors, t, i) : (size_t)i * sizes[t]),
                     sizes[t]);
        store(output, sizes[0], apply(recipe, functor, inputs[1], inputs[2]));
    }
}

static void reduce(const struct recipe *recipe, const char *parameter)
{
    /* An empty functor comes first, then the value to start from. */
    const char *first = parameter + recipe->output_size;
    const size_t start = recipe->output_size == 1 ? sizeof(int) : 2 * recipe->output_size;
    const struct reduction *work = (const void *)(parameter + start);
    char *const *data = (const void *)(parameter + aligned(start + sizeof *work));
    const bool is_small = (int64_t)work->inputs * work->outputs <= MOST_ELEMENTS;

    for (int i = 0; i < work->outputs && work->outputs <= MOST_ELEMENTS; i++) {
        const char *row = data[0] + offset_of(work->output_shape, 2, 1, i);
        int64_t value = is_small ? load(first, recipe->output_size) : 0;

        for (int j = 0; is_small && j < work->inputs; j++)
            value = apply(recipe, parameter, value,
                          load(row + offset_of(work->input_shape, 1, 0, j), recipe->input_size));
        store(data[1] + offset_of(work->output_shape, 2, 0, i), recipe->output_size, value);
    }
}

static enum form form_of(const char *name)
{
    if (strstr(name, "native29vectorized_elementwise_kernel"))
        return DENSE;
    if (strstr(name, "native27unrolled_elementwise_kernel"))
        return strstr(name, "LoadWithCast") ? CASTING : DENSE;
    if (strstr(name, "native18elementwise_kernel"))
        return strstr(name, "gpu_kernel_impl_nocast") ? STRIDED : OTHER;
    return strstr(name, "native13reduce_kernel") ? REDUCING : OTHER;
}

/* The function's own slot, or the free one that it would take. */
static struct kernel *slot_of(const void *function)
{
    size_t slot = (uintptr_t)function / 16 % SLOTS;

    while (kernels[slot].function && kernels[slot].function != function)
        slot = (slot + 1) % SLOTS;
    return &kernels[slot];
}

/* The loader runs one library's constructors at a time. */
void simrt_note_kernel(const void *function, const char *name)
{
    static int noted;
    const enum form form = form_of(name);

    for (size_t i = 0; form != OTHER && i < sizeof recipes / sizeof *recipes; i++) {
        if (noted < SLOTS / 2 && strstr(name, recipes[i].part) &&
            strstr(name, recipes[i].other_part)) {
            struct kernel *kernel = slot_of(function);

            kernel->recipe = &recipes[i];
            kernel->form = form;
            kernel->function = function;
            noted++;
            return;
        }
    }
}

void simrt_run_kernel(const void *function, void **parameters, cudaStream_t stream, bool per_thread)
{
    const struct kernel *kernel = slot_of(function);
    CUstreamCaptureStatus capture;

    if (kernel->function != function ||
        simrt_drivers[per_thread].cuStreamIsCapturing(stream, &capture) || capture)
        return;
    if (kernel->form == REDUCING)
        reduce(kernel->recipe, parameters[0]);
    else
        map(kernel->recipe, kernel->form, parameters);
}
