#include "shim/frameworks/pytorch/makers.h"

#include <string.h>

#include "shim/core/session.h"
#include "shim/stacks/native/binaries.h"

/* In the forms that releases have had. Frames have no names yet, so each function is known by where
 * it lies. */
static const struct {
    enum maker maker;
    const char *symbol;
} makers[] = {
    {MAKER_OF_WORKSPACE, "_ZN2at4cuda24getCurrentCUDABlasHandleEv"},
    {MAKER_OF_WORKSPACE, "_ZN2at4cuda24getCurrentCUDABlasHandleEb"},
    {MAKER_OF_WORKSPACE, "_ZN2at4cuda22getCUDABlasLtWorkspaceEv"},
    {MAKER_OF_WORKSPACE, "_ZN2at4cuda22getCUDABlasLtWorkspaceEm"},
    {MAKER_OF_WORKSPACE, "_ZN2at4cuda25allocateCUDABlasWorkspaceEm"},
    {MAKER_CONCATENATES, "_ZN2at4meta14structured_cat4metaERKN3c108IListRefINS_6TensorEEEl"},
    {MAKER_AUTOCASTS,
     "_ZN2at8autocast11cached_castEN3c1010ScalarTypeERKNS_6TensorENS1_10DeviceTypeE"},
    {MAKER_COPIES,
     "_ZN2at6native8_to_copyERKNS_6TensorESt8optionalIN3c1010ScalarTypeEES4_INS5_6Layout"
     "EES4_INS5_6DeviceEES4_IbEbS4_INS5_12MemoryFormatEE"},
};
static _Atomic uint64_t starts[COUNT_OF(makers)], sizes[COUNT_OF(makers)];

static bool holds(const char *path, enum maker maker)
{
    if (maker != MAKER_OF_WORKSPACE)
        return strstr(path, "libtorch_cpu.so");
    return strstr(path, "libtorch_cuda.so") || strstr(path, "libtorch_hip.so");
}

void makers_find(const struct module *module)
{
    ElfW(Sym) symbol;

    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        if (holds(module->name, makers[i].maker) &&
            module_symbol(module, makers[i].symbol, NULL, &symbol)) {
            starts[i] = symbol.st_value;
            sizes[i] = symbol.st_size;
        }
    }
}

enum maker maker_of(const struct stack *stack)
{
    bool has_operation = false, copies = false;

    for (uint32_t index = 0; index < stack->count; index++) {
        struct frame frame = catalog_frame(&session.catalog, stack->frames[index]);

        if (frame.binary && strstr(binaries_path(frame.binary), "/_safetensors_rust"))
            return MAKER_LOADS;
        has_operation =
            has_operation || (frame.binary && strstr(binaries_path(frame.binary), "libtorch_"));
        for (size_t i = 0; i < COUNT_OF(makers); i++) {
            if (frame.offset - starts[i] >= sizes[i] ||
                !holds(binaries_path(frame.binary), makers[i].maker))
                continue;
            /* A copy may be made for one of the others. */
            if (makers[i].maker != MAKER_COPIES)
                return makers[i].maker;
            copies = true;
        }
    }
    return copies ? MAKER_COPIES : has_operation ? MAKER_OTHER : MAKER_UNSEEN;
}
