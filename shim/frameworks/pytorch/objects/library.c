#include "shim/frameworks/pytorch/objects/library.h"

#include <string.h>

#include "shim/holders/python/cpython.h"
#include "shim/loader/objects/got_slots.h"
#include "tracker/base/memory.h"

#define PYTHON_SIDE "libtorch_python.so"
#define SYMBOL(member, library, name) \
    {                                 \
        &torch.member, library, name  \
    }

struct torch_library torch;

static const struct {
    void *member;
    const char *library, *name;
} symbols[] = {
    SYMBOL(tensor_class, PYTHON_SIDE, "THPVariableClass"),
    SYMBOL(storage_class, PYTHON_SIDE, "THPStorageClass"),
    SYMBOL(function_class, PYTHON_SIDE, "THPFunctionType"),
    SYMBOL(dtype_class, PYTHON_SIDE, "THPDtypeType"),
    SYMBOL(is_node, PYTHON_SIDE, "_ZN5torch8autograd20THPCppFunction_CheckEP7_object"),
    SYMBOL(wrap_node, PYTHON_SIDE,
           "_ZN5torch8autograd18functionToPyObjectERKSt10shared_ptrINS0_4NodeEE"),
    SYMBOL(wrap_node, PYTHON_SIDE,
           "_ZN5torch8autograd18functionToPyObjectERKN3c1013intrusive_ptrINS0_4NodeENS1_6detail34"
           "intrusive_target_default_null_typeIS3_EEEE"),
    SYMBOL(grad, "libc10.so", "_ZNK3c1010TensorImpl4gradEv"),
    SYMBOL(is_view, "libtorch_cpu.so", "_ZNK2at10TensorBase7is_viewEv"),
    SYMBOL(base, "libtorch_cpu.so", "_ZNK2at10TensorBase5_baseEv"),
    SYMBOL(autograd_meta, "libtorch_cpu.so",
           "_ZN5torch8autograd4impl17get_autograd_metaERKN2at10TensorBaseE"),
    SYMBOL(node, "libtorch_cpu.so", "_ZN5torch8autograd4impl14grad_fn_unsafeERKN2at6TensorE"),
};

static _Atomic bool is_bound;
static void (*_Atomic error_listener)(const char *error_class);

static void *bind(const struct module_list *list, void *unused)
{
    (void)unused;
    for (size_t i = 0; !is_bound && i < COUNT_OF(symbols); i++) {
        const struct module *module = modules_named(list, symbols[i].library);
        ElfW(Sym) symbol;

        if (module && module_symbol(module, symbols[i].name, NULL, &symbol))
            memcpy(symbols[i].member, &(uintptr_t){module->base + symbol.st_value},
                   sizeof(uintptr_t));
    }
    is_bound = torch.tensor_class && torch.grad && torch.is_view && torch.base;
    return NULL;
}

bool torch_is_ready(void)
{
    if (!is_bound)
        modules_visit(bind, NULL);
    return is_bound && *torch.tensor_class;
}

static void set_string(const char *error_class, const char *message)
{
    error_listener(error_class);
    cpython.PyErr_SetString(error_class, message);
}

static void set_object(const char *error_class, const char *value)
{
    error_listener(error_class);
    cpython.PyErr_SetObject(error_class, value);
}

static void restore(const char *error_class, const char *value, const char *traceback)
{
    error_listener(error_class);
    cpython.PyErr_Restore(error_class, value, traceback);
}

/* The allocator's own observer would have to wait for the GIL, under whatever locks its caller has,
 * and cudaMallocAsync has none. */
static void *redirect(const struct module_list *list, void *unused)
{
    const struct module *module = modules_named(list, PYTHON_SIDE);
    struct slot slot;

    (void)unused;
    for (size_t cursor = 0; module && slots_next(module, &cursor, &slot);) {
        void *ours = !strcmp(slot.name, "PyErr_SetString")   ? (void *)set_string
                     : !strcmp(slot.name, "PyErr_SetObject") ? (void *)set_object
                     : !strcmp(slot.name, "PyErr_Restore")   ? (void *)restore
                                                             : NULL;

        if (ours && slot.is_import)
            slot_write(module, slot.address, ours);
    }
    return NULL;
}

void torch_listen_for_errors(void (*listener)(const char *error_class))
{
    error_listener = listener;
    modules_visit(redirect, NULL);
}
